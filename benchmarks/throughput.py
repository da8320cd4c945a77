"""How long `judge batch` takes and how busy it keeps the GPU, beside another version of the judge or another evaluator.

Usage, on a machine with a GPU: python -m benchmarks.throughput PROBLEMS RUNS --out DIR [--against CHECKOUT]
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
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
    began: float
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
        results, limit_s = _results(out / "this"), stop_at * own.seconds
        checks = (file.stat().st_mtime for file in out.glob("this/*/checks/**/*.json"))
        _show_where_the_time_went(own, results.values(), checks)
        print(f"\n{'':<22}{'seconds':>9}{'GPU busy':>10}{'times as long':>15}")
        _show("this judge", own, own)
        if against:
            _show("the other version", _timed([*batch, str(out / "other")], environments[1], limit_s, against), own)
    if evaluator:
        _show("the other evaluator", _timed(["bash", "-c", evaluator], os.environ, limit_s), own)
    others = _results(out / "other")
    for entry, (_, other) in others.items():
        if (verdict := results[entry][1]) != other:
            print(f"{entry}: {verdict}, and {other} by the other version")
    if against:
        print(f"The other version judged {len(others)} of {len(results)} entries.")


def _show(name: str, run: Run, own: Run) -> None:
    ratio = f"{'over ' if run.was_stopped else ''}{run.seconds / own.seconds:.2f}"
    print(f"{name:<22}{run.seconds:>9.1f}{run.busy_percent:>9.0f}%{ratio:>15}", flush=True)


def _show_where_the_time_went(run: Run, results: Iterable[tuple[float, str]], checks: Iterable[float]) -> None:
    """Charges the time before each result or check was written to that verdict, or to the checks."""
    written = sorted([*results, *((when, "the check of a problem") for when in checks)])
    times = [run.began, *(when for when, _ in written), run.began + run.seconds]
    stages = ["the start, with the first task", *(what for _, what in written[1:]), "the end"]
    seconds = defaultdict(list)
    for stage, (start, end) in zip(stages, pairwise(times), strict=True):
        seconds[stage].append(end - start)
    print(f"{'this judge':<32}{'count':>6}{'seconds':>9}{'longest':>9}")
    for stage, each in seconds.items():
        print(f"{stage:<32}{len(each):>6}{sum(each):>9.1f}{max(each):>9.1f}")


def _prepared(checkout: Path, cache: Path) -> dict[str, str]:
    """Gives a version's environment, with the judge's one-off builds done and no entry built."""
    environment = os.environ | {"JUDGE_CACHE": str(cache), "PYTHONPATH": str(checkout)}
    if not cache.exists():
        first_run = [*_JUDGE, "run", "S1/37", "submissions/foo.py", "--no-record"]
        subprocess.run(first_run, cwd=checkout, env=environment, stdout=sys.stderr, check=True)
    shutil.rmtree(cache / "builds", ignore_errors=True)
    return environment


def _timed(command: Sequence[str], environment: Mapping[str, str], limit_s: float, folder: Path | None = None) -> Run:
    gpu, busy, began, start = pynvml.nvmlDeviceGetHandleByIndex(0), [0], time.time(), time.monotonic()
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=sys.stderr, start_new_session=True) as process:
        while process.poll() is None and time.monotonic() - start < limit_s:
            busy.append(pynvml.nvmlDeviceGetUtilizationRates(gpu).gpu)
            time.sleep(_LOOK_EVERY_S)
        run = Run(began, time.monotonic() - start, fmean(busy), was_stopped=process.returncode is None)
        if run.was_stopped:
            os.killpg(process.pid, signal.SIGINT)
    return run


def _results(out: Path) -> dict[Path, tuple[float, str]]:
    """Gives the time at which each result was written, and its verdict."""
    return {
        file.relative_to(out): (file.stat().st_mtime, json.loads(file.read_bytes())["verdict"])
        for file in out.glob("*/results/**/*.json")
    }


if __name__ == "__main__":
    main()
