"""Memory and open files of all of a batch's processes, from its first entries to its last.

Usage: python -m benchmarks.endurance [--entries N] [--device DEVICE]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import click

from benchmarks.pairs import ROOT
from judge.devices.host import proc_size
from judge.sandbox import tree

AFFINE = ROOT / "tests/cases/affine"
KINDS = ("accepted/plain", "accepted/cpp", "rejected/drops_tail", "rejected/raises", "rejected/segfault")
PROBLEMS, PARTS = 20, 5


@click.command()
@click.option("--entries", default=1000, show_default=True)
@click.option("--device", default="auto")
def main(entries: int, device: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _lay_out(folder, entries)
        command = [
            sys.executable,
            "-m",
            "judge",
            "batch",
            "kb",
            "runs",
            "--out",
            "out",
            "--device",
            device,
            "--no-check",
        ]
        readings = defaultdict(list)
        with subprocess.Popen(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT)}) as batch:
            while batch.poll() is None:
                if 0 < (done := sum(1 for _ in folder.glob("out/*/results/*.json"))) < entries:
                    readings[PARTS * done // entries].append(_reading(batch.pid))
                time.sleep(1)
    print(f"{'entries':<12}{'MiB':>8}{'files':>8}{'processes':>11}{'MiB of the command':>20}   (medians)")
    for part, found in sorted(readings.items()):
        memory, files, processes, own = map(median, zip(*found, strict=True))
        span = f"{part * entries // PARTS}-{(part + 1) * entries // PARTS}"
        print(f"{span:<12}{memory / 2**20:>8.0f}{files:>8.0f}{processes:>11.0f}{own / 2**20:>20.1f}")


def _lay_out(folder: Path, entries: int) -> None:
    for name in ("kb/level1", "runs"):
        (folder / name).mkdir(parents=True)
    for number in range(entries):
        sample, problem = divmod(number, PROBLEMS)
        reference = shutil.copy(AFFINE / "reference.py", folder / f"kb/level1/{problem}_Affine.py")
        with open(reference, "a") as file:
            file.write(f"# {problem}\n")
        text = (AFFINE / f"{KINDS[sample % len(KINDS)]}.py").read_text().replace("# device: cpu", "")
        (folder / f"runs/level_1_problem_{problem}_sample_{sample}_kernel.py").write_text(f"{text}# {number}\n")


def _reading(command: int) -> tuple[int, int, int, int]:
    memory, files = {}, 0
    for pid in (command, *tree.descendants(command)):
        with suppress(OSError):
            # Forked processes share pages, and this counts each page once.
            memory[pid] = proc_size(Path(f"/proc/{pid}/smaps_rollup").read_text(), "Pss") or 0
            files += len(os.listdir(f"/proc/{pid}/fd"))
    return sum(memory.values()), files, len(memory), memory.get(command, 0)


if __name__ == "__main__":
    main()
