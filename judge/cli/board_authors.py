"""Prints the table of authors by problems, for `judge board --by-author`."""

from collections.abc import Sequence
from typing import Any

from judge.cli.board_tables import Table, print_plain
from judge.common import markdown
from judge.results.points_table import AuthorPoints, PointsTable
from judge.results.table import lines_as_csv

_TOTALS = ("rank", "author", "solved", "points")


def authors_as_records(tables: Sequence[PointsTable]) -> list[dict[str, Any]]:
    return [
        {
            "device": table.device,
            **dict(zip(_TOTALS, _totals(line), strict=True)),
            "problems": dict(zip(table.problems, line.by_problem, strict=True)),
        }
        for table in tables
        for line in table.authors
    ]


def authors_as_csv(tables: Sequence[PointsTable]) -> str:
    headings = ["device", *_TOTALS, *(tables[0].problems if tables else ())]
    lines = ([table.device, *_totals(line), *line.by_problem] for table in tables for line in table.authors)
    return lines_as_csv([headings, *lines])


def authors_as_markdown(tables: Sequence[PointsTable]) -> str:
    parts = []
    for table in tables:
        headings = ["Rank:", "Author", "Solved:", "Points:", *(f"{markdown.code(name)}:" for name in table.problems)]
        rows = (_cells(line, markdown.code(line.author)) for line in table.authors)
        parts.append(f"## Points on {markdown.code(table.device)}\n\n{markdown.table(headings, rows)}\n")
    return "\n".join(parts)


def print_authors(tables: Sequence[PointsTable]) -> None:
    for table in tables:
        rows = [_cells(line, line.author) for line in table.authors]
        # Not with Rich, which would cut the figures short to fit many columns.
        print_plain(Table(f"Points on {table.device}", [*_TOTALS, *table.problems], rows))


def _totals(line: AuthorPoints) -> tuple[int | None, str, int, float]:
    return line.rank, line.author, line.solved, line.points


def _cells(line: AuthorPoints, author: str) -> list[str]:
    points = ("-" if each is None else f"{each:.10g}" for each in (line.points, *line.by_problem))
    return [str(line.rank or ""), author, str(line.solved), *points]
