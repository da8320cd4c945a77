"""How true the times are: against CUPTI, from run to run, under either build, and for a reference against itself.

Usage, on a machine with a GPU: python -m benchmarks.accuracy
"""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

import judge
from benchmarks.pairs import ROOT, Pair, accepted, entries_option, reference_file
from judge.session.session import SingleRun


@click.command()
@entries_option
@click.option("--runs", type=click.IntRange(1), default=5, show_default=True)
@click.option("--other-runs", type=click.IntRange(1), default=3, show_default=True, help="For the other columns.")
def main(entries: Sequence[Pair], runs: int, other_runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        mirrors = [(problem, _as_entry(problem, Path(scratch))) for problem in dict(entries)]
        span_us = _cupti_times(entries, Path(scratch))
        results: dict[Pair, list[judge.Result]] = {pair: [] for pair in (*entries, *mirrors)}
        stock: dict[Pair, list[judge.Result]] = {pair: [] for pair in entries}
        quick: dict[Pair, list[judge.Result]] = {pair: [] for pair in entries}
        for run in range(runs):
            # Each run of an entry has processes that no other run of it has.
            with SingleRun("cuda") as session:
                for pair in results if run < other_runs else entries:
                    results[pair].append(accepted(session.evaluate(*pair, record=False)))
                if run < other_runs:
                    for pair, found in stock.items():
                        found.append(accepted(session.evaluate(*pair, record=False, stock_build=True)))
            click.echo(f"run {run + 1}: {[results[pair][-1].time_us for pair in entries]} µs", err=True)
            for pair in entries:
                for note in results[pair][-1].notes:
                    click.echo(f"  {pair[0]} {pair[1].name}: {note}", err=True)
        with judge.Session("cuda") as session:
            for pair in [*entries] * min(runs, other_runs):
                quick[pair].append(accepted(session.evaluate(*pair, record=False, timing="quick")))
    print(f"{results[entries[0]][0].device.name}, {runs} runs. Spread is (max - min) / median.\n")
    print(f"{'entry':<42}{'judge µs':>10}{'CUPTI µs':>10}{'gap µs':>8}{'spread':>8}{'stock µs':>10}", end="")
    print(f"{'quick µs':>12}{'spread':>8}")
    for pair in entries:
        own, of_stock, quickly = ([result.time_us or 0 for result in each[pair]] for each in (results, stock, quick))
        time, name = statistics.median(own), f"{pair[0]} {pair[1].name}"
        print(
            f"{name:<42}{time:>10.2f}{span_us[pair]:>10.2f}{time - span_us[pair]:>+8.2f}{_spread(own):>8.2%}",
            end="",
        )
        print(f"{statistics.median(of_stock):>10.2f}{statistics.median(quickly):>12.2f}{_spread(quickly):>8.2%}")
    print(f"\n{'reference as its own entry':<42}{'judge µs':>10}{'spread':>8}{'mean speedup':>14}")
    for pair in mirrors:
        times = [result.reference_us or 0 for result in results[pair]]
        speedup = statistics.mean(result.speedup or 0 for result in results[pair])
        print(f"{pair[0]:<42}{statistics.median(times):>10.2f}{_spread(times):>8.2%}{speedup:>14.4f}")


def _as_entry(problem: str, folder: Path) -> Path:
    path = Path(tempfile.mkdtemp(dir=folder), "mirror.py")
    path.write_bytes(reference_file(problem).read_bytes() + b"\nModelNew = Model\n")
    return path


def _cupti_times(entries: Sequence[Pair], scratch: Path) -> dict[Pair, float]:
    """All builds, the judge's too, go side by side. The measurements go one at a time."""
    profilers = {
        pair: subprocess.Popen(
            [sys.executable, "-m", "benchmarks.cupti", reference_file(pair[0]), pair[1]],
            cwd=ROOT,
            env={"TORCH_EXTENSIONS_DIR": str(scratch / "stock")} | dict(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for pair in entries
    }
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(
                lambda pair: accepted(judge.evaluate(*pair, device="cuda", record=False, stock_build=True)), entries
            )
        )
    for pair, process in profilers.items():
        if "built\n" not in (process.stdout or ()):
            raise click.ClickException(f"{pair[1]} could not be loaded for CUPTI.")
    return {pair: float(process.communicate("\n")[0].split()[-1]) for pair, process in profilers.items()}


def _spread(times: Sequence[float]) -> float:
    return (max(times) - min(times)) / statistics.median(times)


if __name__ == "__main__":
    main()
