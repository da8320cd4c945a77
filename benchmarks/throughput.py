"""How long `judge batch` takes and how busy it keeps the GPU, beside another version of the judge or another evaluator.

Usage, on a machine with a GPU: python -m benchmarks.throughput PROBLEMS RUNS --out DIR [--against CHECKOUT]
"""

import csv
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click
import pynvml

from benchmarks.pairs import ROOT

_LOOK_EVERY_S = 0.1
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True)
class Run:
    seconds: float
    busy_percent: float
    was_stopped: bool


@click.command()
@click.argument("problems", type=_FOLDER)
@click.argument("runs", type=_FOLDER)
@click.option("--out", required=True, type=click.Path(resolve_path=True, path_type=Path), help="A new folder.")
@click.option("--against", type=_FOLDER, help="A checkout of another version of the judge.")
@click.option("--evaluator", metavar="COMMAND", help="A shell command that judges the same entries in another way.")
@click.option("--stop-at", default=10.0, show_default=True, help="Stop the others at so many times this judge's time.")
def main(problems: Path, runs: Path, out: Path, against: Path | None, evaluator: str | None, stop_at: float) -> None:
    if out.exists():
        raise click.UsageError(f"{out} exists, and the batch would resume from it.")
    pynvml.nvmlInit()
    own = _batch(ROOT, problems, runs, out / "this", float("inf"))
    measured = {"this judge": own}
    if against:
        measured["the other version"] = _batch(against, problems, runs, out / "other", stop_at * own.seconds)
    if evaluator:
        measured["the other evaluator"] = _timed(["bash", "-c", evaluator], os.environ, stop_at * own.seconds)
    print(f"{'':<22}{'seconds':>9}{'GPU busy':>10}{'times as long':>15}")
    for name, run in measured.items():
        ratio = f"{'over ' if run.was_stopped else ''}{run.seconds / own.seconds:.2f}"
        print(f"{name:<22}{run.seconds:>9.1f}{run.busy_percent:>9.0f}%{ratio:>15}")
    verdicts = _verdicts(out / "this")
    for entry, other in _verdicts(out / "other").items():
        if verdicts[entry] != other:
            print(f"{entry}: {verdicts[entry]}, and {other} by the other version")


def _batch(checkout: Path, problems: Path, runs: Path, out: Path, limit_s: float) -> Run:
    """Times a batch with none of its entries built, and the judge's one-off builds done."""
    judge = [sys.executable, "-m", "judge"]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"JUDGE_CACHE": cache, "PYTHONPATH": str(checkout)}
        first_run = [*judge, "run", "S1/37", "submissions/foo.py", "--no-record"]
        subprocess.run(first_run, cwd=checkout, env=environment, stdout=sys.stderr, check=True)
        shutil.rmtree(Path(cache, "builds"))
        return _timed([*judge, "batch", str(problems), str(runs), "--out", str(out)], environment, limit_s, checkout)


def _timed(command: Sequence[str], environment: Mapping[str, str], limit_s: float, folder: Path | None = None) -> Run:
    gpu, busy, start = pynvml.nvmlDeviceGetHandleByIndex(0), [0], time.monotonic()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=sys.stderr, start_new_session=True) as process:
        while process.poll() is None and time.monotonic() - start < limit_s:
            busy.append(pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu)
            time.sleep(_LOOK_EVERY_S)
        run = Run(time.monotonic() - start, fmean(busy), was_stopped=process.returncode is None)
        if run.was_stopped:
            os.killpg(process.pid, signal.SIGINT)
    return run


def _verdicts(out: Path) -> dict[str, str]:
    if not (table := out / "results.csv").exists():
        return {}
    with table.open(encoding="utf-8-sig", newline="") as rows:
        return {row["path"]: row["verdict"] for row in csv.DictReader(rows)}


if __name__ == "__main__":
    main()
