"""Builds the leaderboard's CSV and README. Only a problem whose results have changed is ranked again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from judge.problems.contest_settings import ContestSettings
from judge.results import table
from judge.results.ordering import natural_key
from judge.results.overall import devices_with_points, overall
from judge.results.result import Result
from judge.results.standings import Field, standings

_PAGE_HEAD = "# Leaderboard\n\nThe judge writes this page from the files in `results/`.\n\n"


@dataclass
class _OneProblem:
    published: list[Result]
    local: list[Result]
    settings: ContestSettings

    def __post_init__(self) -> None:
        self._csv: tuple[list[str], str] = [], ""

    @cached_property
    def fields(self) -> list[Field]:
        return standings(self.published, self.local, self.settings)

    def csv_rows(self, columns: list[str]) -> str:
        if self._csv[0] != columns:
            self._csv = columns, table.as_csv(columns, table.records(self.fields)).partition("\n")[2]
        return self._csv[1]


class Derived:
    def __init__(self) -> None:
        self._known: dict[tuple[str, bool], _OneProblem] = {}

    def csv(self, published: Sequence[Result], local: Sequence[Result], settings: ContestSettings) -> str:
        problems = self._problems(published, local, settings)
        columns = table.columns_of(field for problem in problems for field in problem.fields)
        rows = (problem.csv_rows(columns) for problem in problems)
        return table.BYTE_ORDER_MARK + table.as_csv(columns, ()) + "".join(rows)

    def fields(self, published: Sequence[Result], settings: ContestSettings) -> list[Field]:
        return [field for problem in self._problems(published, (), settings) for field in problem.fields]

    def page(self, published: Sequence[Result], settings: ContestSettings) -> str:
        fields = self.fields(published, settings)
        ranked = [replace(field, rows=field.ranked) for field in fields if field.is_current]
        with_points = devices_with_points(fields, settings)
        return _PAGE_HEAD + table.as_markdown(ranked, overall(fields, settings), settings, with_points)

    def _problems(
        self, published: Sequence[Result], local: Sequence[Result], settings: ContestSettings
    ) -> list[_OneProblem]:
        now: dict[str, _OneProblem] = defaultdict(lambda: _OneProblem([], [], settings))
        for result in published:
            now[result.problem].published.append(result)
        for result in local:
            now[result.problem].local.append(result)
        for name, problem in now.items():
            if self._known.get(key := (name, bool(problem.local))) != problem:
                self._known[key] = problem
        return [self._known[name, bool(now[name].local)] for name in sorted(now, key=natural_key)]
