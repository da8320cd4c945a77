"""Serves the contest's site, and has it built again when the contest has changed."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from judge.common.errors import UsageError
from judge.common.text import last_line, printable
from judge.problems.contest import Contest
from judge.problems.contest_settings import FILE
from judge.results import disqualifications
from judge.server.clock import now
from judge.server.refusal import RefusalError

_LOOK_EVERY_S, _PAUSES_PER_BUILD = 2.0, 2
_log = logging.getLogger(__name__)


class LiveSite:
    """An ASGI application. It serves one of two folders, while the next site is built in the other."""

    def __init__(self, contest: Contest, folder: Path) -> None:
        self._contest = contest
        self._folders = [folder / "site-1", folder / "site-2"]
        self._files: StaticFiles | None = None
        self._has_news, self._is_stopping, self.was_tried = threading.Event(), threading.Event(), threading.Event()
        threading.Thread(target=self._keep_current, daemon=True).start()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._files:
            raise RefusalError(
                HTTPStatus.SERVICE_UNAVAILABLE, "The site could not be built. The server's log says why."
            )
        await self._files(scope, receive, send)

    def refresh(self) -> None:
        self._has_news.set()

    def close(self) -> None:
        self._is_stopping.set()

    def _keep_current(self) -> None:
        built: object = None
        while not self._is_stopping.is_set():
            self._has_news.clear()
            if (state := self._state()) != built:
                start, built = time.monotonic(), state
                self._build()
                self.was_tried.set()
                # In a rush, building must leave the cores to the entries.
                self._is_stopping.wait(_PAUSES_PER_BUILD * (time.monotonic() - start))
            self._has_news.wait(_LOOK_EVERY_S)

    def _state(self) -> object:
        """Gives a value that changes whenever the site would."""
        contest, date = self._contest, now()
        results = contest.leaderboard / "results"
        watched = [contest.root / FILE, results, contest.leaderboard / disqualifications.FILE]
        try:
            settings = contest.settings()
            terms = [settings.terms(""), *settings.problems.values()]
            files = [path for path in (*watched, *contest.root.glob("problems/**/*")) if path.exists()]
            phases = [(date > each.opens, date > each.closes) for each in terms]
            return phases, {path: path.stat().st_ctime_ns for path in files}, _last_change_in(results)
        except (OSError, UsageError) as error:
            return str(error)

    def _build(self) -> None:
        # In a process of its own, since a build forks, and would hold this one's requests up.
        command = [sys.executable, "-m", "judge.server.site_build", str(self._contest.root), str(self._folders[0])]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            subprocess.run(command, env=environment, capture_output=True, check=True, text=True, errors="replace")
        except (OSError, subprocess.CalledProcessError) as error:
            if not self._is_stopping.is_set():
                cause = last_line(getattr(error, "stderr", "") or str(error))
                _log.error(printable(f"The site could not be built: {cause}"))
            return
        self._files = StaticFiles(directory=self._folders[0], html=True)
        self._folders.reverse()


def _last_change_in(folder: Path) -> int:
    """Notices a file that is edited in place, as when an organiser clears a copy's flag."""
    with suppress(FileNotFoundError), os.scandir(folder) as files:
        return max((file.stat().st_ctime_ns for file in files), default=0)
    return 0
