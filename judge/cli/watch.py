"""Waits for an entry or the problem to be saved."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from judge.common.errors import UsageError
from judge.problems.contest import Contest
from judge.problems.sources import read_entry

_POLL_EVERY_S = 0.05


class Watcher:
    """Watches the files of entries and their problem. It polls, as change events do not reach containers and WSL2."""

    def __init__(self, problem: str, submissions: Sequence[str]) -> None:
        self._problem = problem
        self._submissions = submissions
        self._files: set[Path] = set()
        self._seen: dict[Path, tuple[int, int] | None] = {}

    def remember(self) -> None:
        """Notes the files' current state. Call it before judging, so that a save during the run counts."""
        for submission in self._submissions:
            with suppress(UsageError):
                entry = read_entry(submission)
                self._files.update(Path(entry.shown(name)) for name in entry.files)
        with suppress(UsageError):
            problem = Contest.find().problem(self._problem).sources
            self._files.update(Path(problem.shown(name)) for name in (*problem.files, "problem.yaml"))
        self._seen = self._state()

    def wait(self) -> None:
        # Editors save in steps, so the new state must hold for one poll.
        before, now = self._seen, self._state()
        while now == self._seen or now != before:
            time.sleep(_POLL_EVERY_S)
            before, now = now, self._state()

    def _state(self) -> dict[Path, tuple[int, int] | None]:
        return {path: _stamp(path) for path in self._files}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
