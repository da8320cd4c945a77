"""Prints the tables that compare a batch's runs, as plain text or as Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import click
import pandas as pd
from rich.cells import cell_len

from judge.batch import wording
from judge.batch.report import Cell, Comparison, Run
from judge.common import markdown
from judge.common.text import printable, shortened

_LONGEST_MESSAGE = 100
_PLAIN = re.compile(r"pass@\d+|≥?[\d.,]+[%x]?( \(\d+/\d+\))?|–")


@dataclass(frozen=True)
class _Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    legend: str = ""
    has_figures: bool = True
    """Whether the columns after the first hold figures, which are aligned to the right."""


def print_comparison(
    comparison: Comparison, as_markdown: bool, only_scores: bool, entries: pd.DataFrame | None
) -> None:
    """Prints the runs side by side. It then lists those of their entries that are rows of `entries`."""
    quoted = markdown.code if as_markdown else _one_line
    formatted = _markdown if as_markdown else _text
    parts = [("## " if as_markdown else "") + quoted(wording.heading(comparison))]
    if not all(run.timed for run in comparison.runs):
        parts.append(wording.not_timed_text(comparison))
    parts.append(formatted(_scores(comparison)))
    for run in comparison.runs:
        if notes := [f"- {label}: {quoted(text)}" for label, text in wording.notes(run)]:
            parts.append("\n".join([f"Notes on {quoted(run.name)}", *notes]))
    if not only_scores:
        parts += [formatted(table) for table in _details(comparison, entries) if table.rows]
    click.echo(printable("".join(f"{part}\n\n" for part in parts if part)), nl=False)


def _scores(comparison: Comparison) -> _Table:
    rows = [[name, *cells] for name, cells in wording.score_rows(comparison).items()]
    return _Table(["score", *(run.name for run in comparison.runs)], rows, wording.scores_legend(comparison))


def _details(comparison: Comparison, entries: pd.DataFrame | None) -> Iterator[_Table]:
    runs, names = comparison.runs, [run.name for run in comparison.runs]
    failures = [[kind, *(f"{count:,}" for count in counts)] for kind, counts in comparison.failures().items()]
    yield _Table(["failed samples", *names], failures)
    rows = [[problem, *map(_cell, row, runs)] for problem, row in comparison.cells().items()]
    yield _Table(["problem", *names], rows, wording.problems_legend(comparison))
    if entries is not None:
        listed = pd.concat(run.entries[run.entries.index.isin(entries.index)] for run in runs)
        columns = zip(listed["path"], listed["entry"], listed["message"], strict=True)
        rows = [[path, wording.entry_text(entry), shortened(text, _LONGEST_MESSAGE)] for path, entry, text in columns]
        yield _Table(["entry", "result", "message"], rows, has_figures=False)


def _cell(cell: Cell, run: Run) -> str:
    text = wording.entry_text(cell.first)
    return f"{text} ({cell.accepted}/{run.score.samples})" if run.score.samples > 1 else text


def _one_line(text: str) -> str:
    return " ".join(printable(text).splitlines())


def _text(table: _Table) -> str:
    # Not a Rich table, which takes a millisecond for each row and cuts the names of runs to fit the terminal.
    lines = [[_one_line(cell) for cell in line] for line in (table.headings, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return padding + cell if column and table.has_figures else cell + padding

    text = "\n".join(f"  {'   '.join(padded(*each) for each in enumerate(line))}".rstrip() for line in lines)
    return f"{text}\n\n{table.legend}".rstrip()


def _markdown(table: _Table) -> str:
    first, *others = table.headings
    if table.has_figures:
        # `markdown.table` escapes bars only in the rows.
        others = [markdown.code(name).replace("\\|", "\\ |").replace("|", "\\|") + ":" for name in others]
    rows = ([_quoted(cell) for cell in row] for row in table.rows)
    return f"{markdown.table([first, *others], rows)}\n\n{table.legend}".rstrip()


def _quoted(cell: str) -> str:
    """Puts a cell in backticks unless it is a figure, since names and messages are untrusted."""
    return cell if _PLAIN.fullmatch(cell) else markdown.code(cell)
