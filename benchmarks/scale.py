"""How the board, the site and recording a result grow with the number of results.

Usage: python -m benchmarks.scale [--against FOLDER]
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.pairs import ROOT
from judge.authoring.creating import create_contest
from judge.problems.sources import Sources
from judge.results.result import format_result
from judge.results.store import Store

SIZES = (1000, 10_000)
RUN = ("run", str(ROOT / "tests/cases/affine"), str(ROOT / "tests/cases/affine/accepted/plain.py"), "--device", "cpu")
COMMANDS = {
    "site": ("site", "--out", "site"),
    "board": ("board",),
    "board --all": ("board", "--all"),
    "board --json": ("board", "--json"),
    "board --format csv": ("board", "--format", "csv"),
    "board --format markdown": ("board", "--format", "markdown"),
    "run --no-record": (*RUN, "--no-record"),
    "run": RUN,
    "run --publish": (*RUN, "--publish", "--allow-unconfined"),
}
LARGE_RESULTS, LARGE_AUTHORS, LARGE_PROBLEMS = 10_000, 300, 250
COMPARED = {
    "site, in a new folder": (("site",), 1),
    "site, over an earlier build": (("site",), 1),
    "board": (("board",), 10),
    "--help": (("--help",), 30),
}
"""Each command's arguments, and how often it runs in one round."""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak memory of its largest process. A child's count starts from this process's size."""


@click.command()
@click.option("--repeats", default=3, show_default=True, help="The median is shown.")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Compare with the judge in this checkout, on one large contest.",
)
def main(repeats: int, against: Path | None) -> None:
    if against:
        _compare(against, repeats)
    else:
        _show_growth(repeats)


def _show_growth(repeats: int) -> None:
    figures = {name: list[tuple[float, float]]() for name in COMMANDS}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            root, _ = create_contest(scratch)
            _fill(Store(root / "leaderboard"), size, size // 4, ["affine", "a", "b", "c"])
            os.environ["JUDGE_CACHE"] = str(root / "cache")
            rounds = [[_measure(arguments, root) for arguments in COMMANDS.values()] for _ in range(repeats)]
            for name, runs in zip(COMMANDS, zip(*rounds, strict=True), strict=True):
                seconds = statistics.median(run.seconds for run in runs)
                figures[name].append((seconds, max(run.megabytes for run in runs)))
    print(f"{'judge':<26}{''.join(f'{size:>9,} s{size:>9,} MB' for size in SIZES)}{'time':>8}{'memory':>8}")
    for name, (few, many) in figures.items():
        cells = "".join(f"{seconds:>11.2f}{megabytes:>12.0f}" for seconds, megabytes in (few, many))
        print(f"{name:<26}{cells}{many[0] / few[0]:>7.1f}x{many[1] / few[1]:>7.1f}x")


def _compare(other: Path, repeats: int) -> None:
    """Runs both judges in turns, so that other work on the machine slows them alike."""
    runs = {(name, tree): list[Usage]() for name in COMPARED for tree in (other, ROOT)}
    with tempfile.TemporaryDirectory() as scratch:
        root = _large_contest(scratch)
        sites = {other: root / "other-site", ROOT: root / "site"}
        for tree in (other, ROOT):
            _measure(("board",), root, tree)  # Compiles the modules, and brings the results into the page cache.
        for _ in range(repeats):
            for tree in (other, ROOT):
                shutil.rmtree(sites[tree], ignore_errors=True)
            for name, (arguments, count) in COMPARED.items():
                for tree in (other, ROOT) * count:
                    out = ("--out", str(sites[tree])) if arguments == ("site",) else ()
                    runs[name, tree].append(_measure((*arguments, *out), root, tree))
    print(
        f"{'judge':<28}{'other, s':>10}{'this, s':>10}{'ratio':>7}{'other, CPU s':>14}{'this, CPU s':>14}{'ratio':>7}"
    )
    for name in COMPARED:
        wall, cpu = (
            [statistics.median(run[column] for run in runs[name, tree]) for tree in (other, ROOT)] for column in (0, 1)
        )
        by_wall = f"{wall[0]:>10.3f}{wall[1]:>10.3f}{wall[1] / wall[0]:>7.2f}"
        print(f"{name:<28}{by_wall}{cpu[0]:>14.3f}{cpu[1]:>14.3f}{cpu[1] / cpu[0]:>7.2f}")


def _large_contest(folder: str) -> Path:
    root, _ = create_contest(folder, gpu="H200")
    models = sorted((ROOT / "problems/S1").iterdir())
    problems = [f"week{number // 10 + 1}/{number % 10 + 1}" for number in range(LARGE_PROBLEMS)]
    for number, problem in enumerate(problems):
        shutil.copytree(models[number % len(models)], root / "problems" / problem)
    _fill(Store(root / "leaderboard"), LARGE_RESULTS, LARGE_AUTHORS, problems)
    return root


def _fill(store: Store, size: int, authors: int, problems: Sequence[str]) -> None:
    """Publishes distinct entries, made from the project's own for S1, and spreads them evenly over the problems."""
    own, chance = Store(ROOT / "leaderboard"), random.Random(0)
    results = [result for result in own.load().published if result.problem.startswith("S1/")]
    models = [(result, entry) for result in results if (entry := own.sources(result))]
    for number in range(size):
        model, entry = models[number % len(problems) % len(models)]
        # Five names that no other entry has, since the site colours a name faster the second time.
        names = "".join(f"\n{name}_{number} = {number}" for name in ("tile", "warps", "stages", "unroll", "split"))
        entry = Sources("", entry.main, {entry.main: entry.files[entry.main] + f"{names}\n".encode()})
        time_us = round((model.time_us or 0) * (1 + chance.expovariate(1)), 3)
        result = replace(
            model,
            id=f"{model.id}-{number}",
            problem=problems[number % len(problems)],
            author=f"author{chance.randrange(authors)}",
            entry_hash=entry.digest(),
            entry_files=entry.names(),
            time_us=time_us,
            time_interval_us=(time_us * 0.999, time_us * 1.001),
            created_at=f"2020-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T12:00:00.000Z",
        )
        entry.write(store.entry_folder(result, published=True))
        (store.folder / f"results/{result.id}.json").write_bytes(format_result(result))


def _measure(arguments: Sequence[str], root: Path, tree: Path = ROOT) -> Usage:
    """Runs a command of the judge in `tree`. Its CPU time includes that of the processes that it starts."""
    start, environment = time.monotonic(), os.environ | {"PYTHONPATH": str(tree)}
    command = [sys.executable, "-m", "judge", *arguments]
    process = subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise click.ClickException(f"judge {' '.join(arguments)} failed.")
    return Usage(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


if __name__ == "__main__":
    main()
