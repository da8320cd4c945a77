"""Filters the leaderboard, and prints it in the format that was asked for."""

import os
import stat
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from dataclasses import fields as dataclass_fields
from datetime import datetime, timezone

import click

from judge.cli.board_source import BoardSource
from judge.cli.board_tables import print_tables
from judge.cli.output import print_json
from judge.problems.contest_settings import ContestSettings, timestamp
from judge.results.overall import Standing
from judge.results.standings import Field, Row


@dataclass(frozen=True)
class Filter:
    author: str
    device: str
    verdict: str
    since: str
    top: int | None

    def passes_device(self, name: str) -> bool:
        return self.device.casefold() in name.casefold()

    def passes_author(self, name: str, rank: int | None) -> bool:
        is_high_enough = not self.top or (rank is not None and rank <= self.top)
        return is_high_enough and self.author.casefold() in ("", name.casefold())

    def passes_standing(self, standing: Standing) -> bool:
        is_wanted = self.passes_device(standing.device) and self.passes_author(standing.author, standing.rank)
        return is_wanted and not self.verdict and standing.reached_at >= self.since

    def passes_row(self, row: Row) -> bool:
        is_wanted = self.passes_author(row.result.author, row.rank) and self.verdict in ("", row.result.verdict)
        return is_wanted and row.result.received_at >= self.since

    def fields(self, fields: Sequence[Field]) -> list[Field]:
        on_device = [field for field in fields if self.passes_device(field.device)]
        if not (self.author or self.verdict or self.since or self.top):
            return on_device
        return [replace(field, rows=list(filter(self.passes_row, field.rows))) for field in on_device]


def show_runs(
    fields: Sequence[Field],
    leaders: Sequence[Standing],
    settings: ContestSettings,
    with_points: Sequence[str],
    form: str,
    only_overall: bool,
) -> None:
    if form == "table":
        print_tables(fields, leaders, with_points)
        return
    from judge.results import table

    if form == "json":
        print_json({"rows": table.records(fields), "overall": list(map(vars, leaders))})
    elif form == "markdown":
        click.echo(table.as_markdown(fields, leaders, settings, with_points), nl=False)
    elif only_overall:
        print_csv(table.as_csv([each.name for each in dataclass_fields(Standing)], map(vars, leaders)))
    else:
        print_csv(table.as_csv(table.columns_of(fields), table.records(fields)))


def show_authors(fields: Sequence[Field], source: BoardSource, wanted: Filter, form: str) -> bool:
    """Prints the table of authors by problems, and says whether it has a row."""
    from judge.cli.board_authors import authors_as_csv, authors_as_markdown, authors_as_records, print_authors
    from judge.results.points_table import points_tables

    tables = [
        replace(each, authors=[line for line in each.authors if wanted.passes_author(line.author, line.rank)])
        for each in points_tables(fields, source.settings, source.own_problems())
        if wanted.passes_device(each.device)
    ]
    with_rows = [each for each in tables if each.authors]
    if form == "json":
        print_json({"authors": authors_as_records(tables)})
    elif form == "csv":
        print_csv(authors_as_csv(tables))
    elif form == "markdown":
        click.echo(authors_as_markdown(with_rows), nl=False)
    else:
        print_authors(with_rows)
    return bool(with_rows)


def say_if_final(source: BoardSource) -> None:
    closing = source.settings.last_closing(source.problems() if source.settings.problems else ())
    if closing and timestamp(datetime.now(timezone.utc)) > closing:
        click.echo(f"The contest closed on {closing[:16].replace('T', ' at ')} UTC. Its published standings are final.")


def print_csv(text: str) -> None:
    """Prints UTF-8. A file gets a byte order mark for spreadsheets, and a pipe gets none, which programs expect."""
    click.echo(text.encode("utf-8-sig" if _stdout_is_an_empty_file() else "utf-8"), nl=False)


def _stdout_is_an_empty_file() -> bool:
    try:
        status = os.fstat(sys.stdout.fileno())
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_size == 0
