"""Time to verdict, stage by stage, beside the ordinary way.

Usage, on a machine with a GPU: python -m benchmarks.verdict_time
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click

import judge
from benchmarks.pairs import ROOT, Pair, accepted, entries_option, reference_file
from judge.protocol.jobs import PolicyName

STAGES = ("Starting", "Loading", "Runtime", "Building", "Checking", "Timing")
PAUSE_S = 1.0
"""As between two saves of a file. A Session starts its spare processes meanwhile."""


class Stages:
    """Splits a run's time at its progress messages."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stage, self._since = "Starting", time.monotonic()

    def hear(self, text: str) -> None:
        stage = "Runtime" if "runtime library" in text else text.partition(" ")[0].strip()
        if stage in STAGES:
            now = time.monotonic()
            self.seconds[self._stage] += now - self._since
            self._stage, self._since = stage, now

    def finished(self) -> "Stages":
        self.hear(self._stage)
        return self

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


@click.command()
@entries_option
def main(entries: Sequence[Pair]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(JUDGE_CACHE=f"{scratch}/cache", TORCH_EXTENSIONS_DIR=f"{scratch}/stock", PYTHONPATH=str(ROOT))
        print(f"{'seconds':<36}{''.join(f'{stage.lower():>10}' for stage in STAGES)}{'total':>8}{'speed':>8}")
        _show("first run, nothing cached", _command("judge", "run", *entries[0], "--device", "cuda"))
        for pair in entries:
            print(f"\n{pair[0]} {pair[1].name}")
            _measure(pair, Path(scratch, "cache/builds"))


def _measure(pair: Pair, entry_cache: Path) -> None:
    baseline = _command("benchmarks.baseline", reference_file(pair[0]), pair[1])
    _show("baseline", baseline, baseline)
    shutil.rmtree(entry_cache, ignore_errors=True)
    _show("judge run, new entry", _command("judge", "run", *pair, "--device", "cuda"), baseline)
    # The same entry with its kernel's first semicolon left out.
    before, kernel, after = pair[1].read_text().partition("__global__")
    Path("typo.py").write_text(before + kernel + after.replace(";", "", 1))
    _show("judge run, a typo", _command("judge", "run", pair[0], "typo.py", "--device", "cuda", status=1), baseline)
    with judge.Session("cuda") as session:

        def evaluate(timing: PolicyName, pause_s: float = PAUSE_S) -> Stages:
            time.sleep(pause_s)
            stages = Stages()
            accepted(session.evaluate(*pair, timing=timing, progress=stages.hear))
            return stages.finished()

        evaluate("quick", 0)
        for timing in get_args(PolicyName):
            shutil.rmtree(entry_cache)
            _show(f"warm Session, {timing}, new entry", evaluate(timing), baseline)
            _show(f"warm Session, {timing}, unchanged", evaluate(timing), baseline)


def _command(module: str, *arguments: str | Path, status: int = 0) -> Stages:
    stages, said = Stages(), ""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        for line in process.stdout or ():
            stages.hear(line)
            said += line
    if process.returncode != status:
        raise click.ClickException(f"{' '.join(command)} failed:\n{said}")
    return stages.finished()


def _show(name: str, stages: Stages, baseline: Stages | None = None) -> None:
    cells = "".join(f"{stages.seconds[stage]:>10.2f}" if stages.seconds[stage] else f"{'':>10}" for stage in STAGES)
    ratio = f"{baseline.total / stages.total:>7.1f}x" if baseline else ""
    print(f"{name:<36}{cells}{stages.total:>8.2f}{ratio}", flush=True)


if __name__ == "__main__":
    main()
