"""Prints the leaderboard on a terminal."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import groupby

import click

from judge.cli.output import console
from judge.common.text import printable, time_text
from judge.results.overall import Standing
from judge.results.standings import Field, Row

# Rich takes about a millisecond for a row.
_MOST_RICH_ROWS = 300
_WIDEST = 40
_NAMES = ("author", "entry", "why unranked")


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def print_tables(fields: Sequence[Field], overall: Sequence[Standing], with_points: Container[str]) -> None:
    """Prints the overall standings and each field. `with_points` holds the devices that give points."""
    tables = [
        Table(
            f"Overall on {device}",
            ("rank", "author", "solved", "points"),
            [(str(each.rank), each.author, str(each.solved), f"{each.points:.10g}") for each in group],
        )
        for device, group in groupby(overall, lambda standing: standing.device)
    ]
    tables += [_field_table(field, field.device in with_points) for field in fields if field.rows]
    show = _print_rich if sum(len(table.rows) for table in tables) <= _MOST_RICH_ROWS else print_plain
    for table in tables:
        show(table)


def _field_table(field: Field, device_scores: bool) -> Table:
    headings = ["rank", "author", "entry", "time", "reference", "speedup", "date"]
    if any(row.why_unranked for row in field.rows):
        headings.append("why unranked")
    which = "version" if field.is_current else f"{field.age} version"
    title = f"{field.problem} ({which} {field.version[:8]}) on {field.device}"
    if not (field.is_current and device_scores):
        title += ": these ranks give no points"
    return Table(title, headings, [_cells(row)[: len(headings)] for row in field.rows])


def _cells(row: Row) -> list[str]:
    result, figures = row.result, ["", "", ""]
    if result.time_us and result.reference_us:
        figures = [time_text(result.time_us), time_text(result.reference_us), f"{result.speedup:.2f}x"]
    return [str(row.rank or ""), result.author, result.entry, *figures, result.received_at[:10], row.why_unranked]


def _print_rich(table: Table) -> None:
    from rich import box
    from rich.table import Column
    from rich.table import Table as RichTable

    columns = (
        Column(name, overflow="fold") if name in _NAMES else Column(name, justify="right", no_wrap=True)
        for name in table.headings
    )
    drawn = RichTable(*columns, box=box.SIMPLE_HEAD)
    for cells in table.rows:
        drawn.add_row(*map(printable, cells), style=None if cells[0] else "dim")
    console().print(printable(table.title), style="bold")
    console().print(drawn)


def print_plain(table: Table) -> None:
    lines = [table.headings, *table.rows]
    columns = [_padded(name, column) for name, column in zip(table.headings, zip(*lines, strict=True), strict=True)]
    rows = ("  ".join(("", *cells)).rstrip() for cells in zip(*columns, strict=True))
    click.echo(printable("\n".join([table.title, "", *rows, ""])))


def _padded(heading: str, cells: Sequence[str]) -> list[str]:
    pad = str.ljust if heading in _NAMES else str.rjust
    if all(map(str.isascii, cells)):
        width = min(_WIDEST, max(map(len, cells)))
        return [pad(cell, width) for cell in cells]
    from rich.cells import cell_len

    # A Chinese character takes two columns of a terminal.
    width = min(_WIDEST, max(map(cell_len, cells)))
    return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells]
