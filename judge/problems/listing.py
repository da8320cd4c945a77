"""Lists problems with their titles, and says which cannot be read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from judge.common.errors import UsageError
from judge.problems.problem import read_problem
from judge.problems.settings import Mode


@dataclass(frozen=True)
class ListedProblem:
    id: str
    title: str | None
    mode: Mode | None
    error: str | None = None


def listed_problems(files: Mapping[str, Path]) -> list[ListedProblem]:
    listed = []
    for problem_id, file in files.items():
        try:
            found = read_problem(problem_id, file)
            listed.append(ListedProblem(problem_id, found.settings.title, found.mode))
        except UsageError as error:
            listed.append(ListedProblem(problem_id, None, None, str(error)))
    return listed
