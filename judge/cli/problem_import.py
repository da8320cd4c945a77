"""Implements `judge problem import`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from judge.cli.output import Status, json_option, print_json
from judge.common.text import printable

if TYPE_CHECKING:
    from judge.authoring.importing import Outcome, Report


@click.command("import")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@json_option
def import_problems(sources: tuple[str, ...], as_json: bool) -> Status:
    """Import KernelBench, GPUCodeForces or GPU MODE problems, with their entries.

    SOURCE is a checkout of one of those projects, or a part of it: a level such as level1, a season such as S1, a
    single problem, or a folder of generated KernelBench entries. None of its code is run, and no file of the contest
    is overwritten.
    """
    from judge.authoring.importing import import_sources
    from judge.common.codec import encode
    from judge.problems.contest import Contest

    report = import_sources(sources, Contest.find())
    if as_json:
        print_json(encode(report))
    else:
        # The remarks come last, where hundreds of problems do not scroll them away.
        for line in (*_imported(report), *_remarks(report), *_totals(report)):
            click.echo(printable(line))
    return Status.OK if report.complete else Status.USAGE


def _imported(report: "Report") -> Iterator[str]:
    for problem in report.problems:
        new = sum(entry.status == "imported" for entry in problem.entries)
        if problem.status == "imported" or new:
            entries = f"{new} new {'entry' if new == 1 else 'entries'}" if new else None
            yield "   ".join(filter(None, [f"✓ {problem.id}", problem.title, problem.mode, entries]))


def _remarks(report: "Report") -> Iterator[str]:
    yield from (f"- skipped {skipped.path}: {skipped.reason}" for skipped in report.skipped)
    for problem in report.problems:
        if problem.hides_bundled:
            yield f"! {problem.id}   hides the bundled problem of the same id."
        yield from (f"! {problem.id}   {path} differs from the imported version, and is kept." for path in problem.kept)
    for problem in report.problems:
        errors = [problem.error, *(entry.error for entry in problem.entries)]
        yield from (f"✗ {problem.id}   {error}" for error in errors if error)


def _totals(report: "Report") -> Iterator[str]:
    yield f"contest    {report.contest}"
    yield f"problems   {_tally([problem.status for problem in report.problems])}"
    yield f"entries    {_tally([entry.status for problem in report.problems for entry in problem.entries])}"


def _tally(outcomes: "list[Outcome]") -> str:
    counts = Counter(outcomes)
    words: dict[Outcome, str] = {
        "imported": "imported",
        "unchanged": "already there",
        "conflict": "in conflict",
        "failed": "failed",
    }
    return ", ".join(f"{counts[outcome]:,} {word}" for outcome, word in words.items() if counts[outcome]) or "none"
