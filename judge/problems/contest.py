"""Finds the contest folder, and the problem that a name stands for."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from judge.common.errors import ProblemError, UsageError
from judge.common.text import suggestion
from judge.problems.contest_settings import FILE, ContestSettings, read_contest_settings
from judge.problems.folders import bundled_folder, problem_files_in
from judge.problems.problem import REFERENCE, Problem, is_task, loose_id, read_problem

SERVER_FOLDER = ".server"


def bundled_problem_files() -> dict[str, Path]:
    return problem_files_in(bundled_folder())


@dataclass(frozen=True)
class Contest:
    root: Path

    @classmethod
    def find(cls) -> "Contest":
        """Finds the nearest contest from the current folder upwards, or else takes the current folder."""
        here = Path.cwd()
        for folder in (here, *here.parents):
            # Git keeps no empty folders, so a young contest may lack one of the last two.
            problems, *others = (os.path.isdir(folder / name) for name in ("problems", "submissions", "leaderboard"))
            if problems and any(others):
                return cls(folder)
        return cls(here)

    @property
    def leaderboard(self) -> Path:
        return self.root / "leaderboard"

    def exists(self) -> bool:
        """Says whether the folder holds any part of a contest: problems, a leaderboard or settings."""
        return any(os.path.exists(self.root / name) for name in ("problems", "leaderboard", FILE))

    def required(self, command: str) -> "Contest":
        """Gives this contest, or raises UsageError if the folder holds none."""
        if not self.exists():
            raise UsageError(f"`{command}` needs a contest, and there is none here. `judge init FOLDER` makes one.")
        return self

    def settings(self) -> ContestSettings:
        return read_contest_settings(self.root)

    def problem_files(self) -> dict[str, Path]:
        """Gives each problem's reference by id. The contest's own hide bundled ones of the same id."""
        return dict(sorted((self.bundled_problem_files() | self.own_problem_files()).items()))

    def bundled_problem_files(self) -> dict[str, Path]:
        """Gives those of the bundled problems, unless the contest turns them off."""
        # The commands that depend on the settings report what is wrong with them.
        with suppress(UsageError):
            if not self.settings().bundled_problems:
                return {}
        return bundled_problem_files()

    def own_problem_files(self) -> dict[str, Path]:
        return problem_files_in(self.root / "problems")

    def problem(self, name: str | os.PathLike[str]) -> Problem:
        """Reads the problem that `name` stands for: an id, a folder that holds `reference.py`, or a Python file."""
        given = os.path.expanduser(name)
        known = self.problem_files()
        paths = [Path(given), Path(given.replace("\\", "/"))]
        for path in paths:
            file = path / REFERENCE if os.path.isdir(path) else path
            if os.path.isfile(file) or is_task(file):
                real = file.resolve()
                ids = (problem_id for problem_id, other in known.items() if other.resolve() == real)
                return read_problem(next(ids, loose_id(Path(os.path.abspath(file)))), file)
        if problem_id := matching_id(given, list(known)):
            file = known[problem_id]
            return read_problem(problem_id, file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
        if matching_id(given, list(bundled_problem_files())):
            raise UsageError(f"{given} is a bundled problem, and {FILE} turns those off with `bundled_problems`.")
        hint = suggestion(tidy_id(given), known, cutoff=0.4)
        if any(os.path.isdir(path) for path in paths):
            raise ProblemError(f"The folder {given} holds no {REFERENCE}.{hint}")
        if given.endswith(".py"):
            raise UsageError(f"There is no file {given}.{suggestion(given, map(str, paths[-1].parent.glob('*.py')))}")
        raise UsageError(f"There is no problem {given}.{hint} `judge problem list` shows them all.")


def tidy_id(typed: str) -> str:
    return str(Path(typed.strip().replace("\\", "/"))).removeprefix("problems/").removesuffix(f"/{REFERENCE}")


def matching_id(typed: str, ids: list[str]) -> str | None:
    """Finds the id that `typed` means, whatever its case, slashes and `problems/` prefix."""
    wanted = tidy_id(typed)
    if wanted in ids:
        return wanted
    matches = [problem_id for problem_id in ids if problem_id.casefold() == wanted.casefold()]
    if len(matches) > 1:
        raise UsageError(f"{typed} could be {' or '.join(matches)}. Mind the case.")
    return matches[0] if matches else None
