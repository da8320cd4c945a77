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
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click
import pynvml

from benchmarks.pairs import ROOT

_LOOK_EVERY_S = 0.1
_JUDGE = [sys.executable, "-m", "judge"]
_NEW_FOLDER = click.Path(resolve_path=True, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True)
class Run:
    seconds: float
    busy_percent: float
    was_stopped: bool


@click.command()
@click.argument("problems", type=_FOLDER)
@click.argument("runs", type=_FOLDER)
@click.option("--out", required=True, type=_NEW_FOLDER, help="A new folder.")
@click.option("--against", type=_FOLDER, help="A checkout of another version of the judge.")
@click.option("--evaluator", metavar="COMMAND", help="A shell command that judges the same entries in another way.")
@click.option("--stop-at", default=10.0, show_default=True, help="Stop the others at so many times this judge's time.")
@click.option("--cache", type=_NEW_FOLDER, help="Keeps each version's one-off builds for the next measurement.")
def main(
    problems: Path,
    runs: Path,
    out: Path,
    against: Path | None,
    evaluator: str | None,
    stop_at: float,
    cache: Path | None,
) -> None:
    if out.exists():
        raise click.UsageError(f"{out} exists, and the batch would resume from it.")
    pynvml.nvmlInit()
    checkouts = {"this": ROOT} | ({"other": against} if against else {})
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as threads:
        caches = [(cache or Path(scratch)) / name for name in checkouts]
        environments = list(threads.map(_prepared, checkouts.values(), caches))
        batch = [*_JUDGE, "batch", str(problems), str(runs), "--out"]
        own = _timed([*batch, str(out / "this")], environments[0], float("inf"), ROOT)
        measured, limit_s = {"this judge": own}, stop_at * own.seconds
        if against:
            measured["the other version"] = _timed([*batch, str(out / "other")], environments[1], limit_s, against)
    if evaluator:
        measured["the other evaluator"] = _timed(["bash", "-c", evaluator], os.environ, limit_s)
    print(f"{'':<22}{'seconds':>9}{'GPU busy':>10}{'times as long':>15}")
    for name, run in measured.items():
        ratio = f"{'over ' if run.was_stopped else ''}{run.seconds / own.seconds:.2f}"
        print(f"{name:<22}{run.seconds:>9.1f}{run.busy_percent:>9.0f}%{ratio:>15}")
    verdicts = _verdicts(out / "this")
    for entry, other in _verdicts(out / "other").items():
        if verdicts[entry] != other:
            print(f"{entry}: {verdicts[entry]}, and {other} by the other version")


def _prepared(checkout: Path, cache: Path) -> dict[str, str]:
    """Gives a version's environment, with the judge's one-off builds done and no entry built."""
    environment = os.environ | {"JUDGE_CACHE": str(cache), "PYTHONPATH": str(checkout)}
    if not cache.exists():
        first_run = [*_JUDGE, "run", "S1/37", "submissions/foo.py", "--no-record"]
        subprocess.run(first_run, cwd=checkout, env=environment, stdout=sys.stderr, check=True)
    shutil.rmtree(cache / "builds", ignore_errors=True)
    return environment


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
