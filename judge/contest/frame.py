"""Implements `judge.leaderboard`, which gives results as a pandas DataFrame."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from judge.batch.entry_table import results_of
from judge.batch.folder import is_batch_folder
from judge.batch.report import Report
from judge.batch.subset import chosen_problems
from judge.common.errors import UsageError
from judge.common.text import printable
from judge.contest.site.folder import MANIFEST
from judge.problems.contest import Contest
from judge.results import table
from judge.results.standings import standings
from judge.results.store import Store

_DATES = ("created_at", "received_at")
_log = logging.getLogger(__name__)


def leaderboard(folder: str | os.PathLike[str] = ".", *, problems: str | Iterable[str] = ()) -> pd.DataFrame:
    """Gives the results of a contest or of a batch, with a row for each result.

    For a contest, the rows and columns are those of `judge board --all --format csv`, and `rank` is empty for a result
    that has none. For the `--out` folder of a batch, they are those of its results.csv. Times are in microseconds.
    `problems` keeps only the rows of some problems, named as for `--problems`, such as "level1/1-20".
    """
    path = Path(os.path.abspath(os.path.expanduser(folder)))
    if not os.path.isdir(path):
        raise UsageError(f"{folder} is not a folder." if os.path.exists(path) else f"There is no folder {folder}.")
    if is_batch_folder(path):
        return _of_batch(Report.read(path, problems))
    contest = Contest.find() if path == Path.cwd() else Contest(path)
    if (contest.root / MANIFEST).exists():
        raise UsageError(f"{path} holds a site's pages, and no results. Give the folder of its contest or batch.")
    if not contest.exists():
        raise UsageError(
            f"{path} is neither a contest nor the folder of a batch. A contest has problems/ or leaderboard/, and a "
            "batch's folder has batch.json."
        )
    return _of_contest(contest, problems)


def _of_batch(report: Report) -> pd.DataFrame:
    if report.waiting:
        _log.warning(f"Entries that have no readable result yet are left out ({report.waiting:,}).")
    return results_of(report.entries)


def _of_contest(contest: Contest, problems: str | Iterable[str]) -> pd.DataFrame:
    stored = Store(contest.leaderboard).load()
    for file in stored.skipped:
        _log.warning(printable(f"Skipped {file}"))
    fields = standings(stored.published, stored.local, contest.settings())
    attempted = {field.problem for field in fields}
    chosen = chosen_problems(problems, attempted | contest.problem_files().keys(), attempted)
    fields = [field for field in fields if field.problem in chosen]
    frame = pd.DataFrame(table.records(fields), columns=table.columns_of(fields))
    # A column with no value in it would otherwise hold objects, and ranks would be floats.
    figures = dict.fromkeys(frame.filter(regex="(_us|speedup)$").columns, "float64")
    dates = {name: pd.to_datetime(frame[name], utc=True, format="ISO8601", errors="coerce") for name in _DATES}
    return frame.astype(figures | {"rank": "Int64", "published": "bool"}).assign(**dates)
