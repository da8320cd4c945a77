"""Makes the table of authors by problems, with pandas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from judge.problems.contest_settings import ContestSettings
from judge.results.ordering import natural_key
from judge.results.overall import Award, awards, ranked_authors
from judge.results.result import Result
from judge.results.standings import Field


@dataclass(frozen=True)
class AuthorPoints:
    rank: int | None
    """The overall rank. An author who has solved nothing has none."""
    author: str
    solved: int
    points: float
    by_problem: list[float | None]
    """The points for each problem: 0 if no run of the author's earns any, and None if there is no run."""


@dataclass(frozen=True)
class PointsTable:
    device: str
    problems: list[str]
    authors: list[AuthorPoints]


def points_tables(fields: Sequence[Field], settings: ContestSettings, problems: Iterable[str]) -> list[PointsTable]:
    """Makes a table for each device that gives points. It has a column for these problems, and for any with a run."""
    columns = sorted({*problems, *(field.problem for field in fields)}, key=natural_key)
    by_device = awards(fields, settings)
    if fields and not by_device:
        by_device = {settings.gpu: []}  # Nothing has run on the scoring GPU, and everybody has solved nothing.
    tables = []
    for device, given in by_device.items():
        # With one scoring GPU, the table also lists those who have only run on others.
        runs = [row.result for field in fields if settings.gpu or field.device == device for row in field.rows]
        tables.append(_table(device, columns, runs, given, settings))
    return tables


def _table(
    device: str, problems: list[str], runs: Sequence[Result], given: Sequence[Award], settings: ContestSettings
) -> PointsTable:
    ranked = {each.author.casefold(): each for each in ranked_authors(device, given, settings.scoring)}
    names = {run.author.casefold(): run.author for run in runs}
    authors = [*ranked, *sorted(names.keys() - ranked.keys(), key=natural_key)]
    # pandas gets numbers for the names, since it cuts a string at a NUL and fails on one that is not valid Unicode.
    row_of, column_of = ({name: number for number, name in enumerate(each)} for each in (authors, problems))
    scored = [*given, *((run, 0.0) for run in runs)]
    frame = pd.DataFrame(
        [(row_of[run.author.casefold()], column_of[run.problem], points) for run, points in scored],
        columns=["author", "problem", "points"],
    )
    grid = frame.pivot_table(index="author", columns="problem", values="points", aggfunc="max")
    grid = grid.reindex(index=range(len(authors)), columns=range(len(problems))).round(2)
    lines = []
    for author, cells in zip(authors, grid.astype(object).where(grid.notna(), None).to_numpy().tolist(), strict=True):
        if standing := ranked.get(author):
            lines.append(AuthorPoints(standing.rank, standing.author, standing.solved, standing.points, cells))
        else:
            lines.append(AuthorPoints(None, names[author], 0, 0.0, cells))
    return PointsTable(device, problems, lines)
