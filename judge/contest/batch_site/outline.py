"""Decides which pages a batch's site has, and what each one lists."""

from dataclasses import dataclass

from judge.batch.entry_table import Entry, records
from judge.batch.outcomes import FAILURES, outcome_of
from judge.batch.report import Comparison, Report, Run
from judge.contest.site.paths import PagePaths


@dataclass(frozen=True, slots=True)
class Row:
    """An entry as a table lists it."""

    entry: Entry
    run: Run
    problem: str
    message: str
    own_kernel: bool | None
    rules_disagree: bool
    path: str
    """Its own page, or "" if it has no result yet."""

    @property
    def outcome(self) -> str:
        return outcome_of(self.entry.result)


@dataclass(frozen=True)
class ListPage:
    """A page that lists the entries of one problem, or those with one kind of failure."""

    name: str
    path: str
    rows: list[Row]


@dataclass(frozen=True)
class Section:
    """One comparison on the first page, with the pages that it leads to."""

    comparison: Comparison
    rows: dict[str, Row]
    """By each entry's path in RUNS."""
    problems: dict[str, ListPage]
    failures: dict[str, ListPage]


def entry_paths(report: Report) -> dict[tuple[str, str], str]:
    """Names the page of each result by its device and entry. A subset of the problems changes no name."""
    paths, entries = PagePaths("entries"), report.all_entries["entry"]
    return {(each.model, each.sample.path): paths.new(each.result.id) for each in entries if each.result}


def sections(report: Report, entry_pages: dict[tuple[str, str], str]) -> list[Section]:
    paths = PagePaths("problems")
    return [_section(comparison, entry_pages, paths) for comparison in report.comparisons()]


def _section(comparison: Comparison, entry_pages: dict[tuple[str, str], str], paths: PagePaths) -> Section:
    def page(name: str) -> ListPage:
        return ListPage(name, paths.new(f"{name} {comparison.level} {comparison.device}"), [])

    problems = {problem: page(problem) for problem in comparison.problems if problem in comparison.attempted}
    for run in comparison.runs:
        for row in _rows(run, entry_pages):
            problems[row.problem].rows.append(row)
    rows = {row.entry.sample.path: row for each in problems.values() for row in each.rows}
    failures = {kind: page(kind) for kind in {row.outcome for row in rows.values()} & FAILURES.keys()}
    for row in rows.values():
        if row.outcome in failures:
            failures[row.outcome].rows.append(row)
    return Section(comparison, rows, problems, failures)


def _rows(run: Run, entry_pages: dict[tuple[str, str], str]) -> list[Row]:
    columns = records(run.entries[["entry", "problem", "message", "own_kernel", "rules_disagree"]])
    return [
        Row(**cells, run=run, path=entry_pages.get((cells["entry"].model, cells["entry"].sample.path), ""))
        for cells in columns
    ]
