"""Keeps a referee's process from job to job, and replaces it when it fails."""

import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from judge.common.errors import JudgeError, UsageError
from judge.protocol.jobs import Job, Judged
from judge.session.referee_process import RefereeProcess


class WarmReferee:
    def __init__(self, device: str, sandbox: bool, role: str = "judge.referee.main") -> None:
        """`role` is the module that its process runs."""
        if sys.platform != "linux":
            raise UsageError("The judge runs on Linux. Elsewhere, use WSL2 or a container.")
        self._start = partial(RefereeProcess, device, sandbox, role)
        self._running: list[RefereeProcess] = []
        self._is_retired = False
        weakref.finalize(self, _close_all, self._running)

    def judge(self, job: Job, progress: Callable[[str], None]) -> Judged:
        if self._running and not self._running[0].is_idle():
            self.close()
        was_warm = bool(self._running)
        judged = self._try(job, progress)
        if was_warm and not self._running:
            # Its processes may have been dying since the last job, and still looked idle.
            return self._try(job, progress)
        return judged

    def warm_up(self) -> None:
        """Returns at once. The device stays untouched until the first job."""
        if not self._running:
            self._running.append(self._start())

    def close(self) -> None:
        _close_all(self._running)

    def retire(self) -> None:
        """From any thread, and for good. A job under way ends as the judge's failure."""
        self._is_retired = True
        self.close()

    def _try(self, job: Job, progress: Callable[[str], None]) -> Judged:
        try:
            if self._is_retired:
                raise JudgeError("the judge was stopped")
            if not self._running:
                progress("Starting")
                self.warm_up()
            judged = self._running[0].judge(job, progress)
        except UsageError:
            raise
        except BaseException:
            self.close()
            raise
        if judged.result.toolchain.torch is None:
            self.close()  # The referee did not get through the job, so it is not trusted with another.
        return judged


def _close_all(processes: list[RefereeProcess]) -> None:
    with suppress(IndexError):
        while True:
            processes.pop().close()
