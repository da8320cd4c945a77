"""A contest whose settings may be edited while it takes entries."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from judge.common.errors import UsageError
from judge.common.text import printable
from judge.problems.contest import Contest
from judge.problems.contest_settings import ContestSettings

_log = logging.getLogger(__name__)


@dataclass
class _LastRead:
    settings: ContestSettings | None = None
    error: str = ""
    problems: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ServedContest(Contest):
    _last: _LastRead = field(default_factory=_LastRead, compare=False)

    def own_problem_files(self) -> dict[str, Path]:
        """Leaves out a problem that is added while the settings have an error, since they may say that it is secret."""
        files, last = super().own_problem_files(), self._last
        self.settings()
        if not last.error:
            last.problems = frozenset(files)
        return {name: file for name, file in files.items() if name in last.problems}

    def settings(self) -> ContestSettings:
        """Keeps the last good settings while their file has an error, so that no entry is refused for that."""
        last = self._last
        try:
            last.settings, last.error = super().settings(), ""
        except UsageError as error:
            if last.settings is None:
                raise
            if last.error != str(error):
                last.error = str(error)
                _log.error(printable(f"The earlier settings stay in force until this is mended: {error}"))
        return last.settings
