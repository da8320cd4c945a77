"""Keeps a referee's process from job to job, and replaces it when it fails."""

import logging
import os
import sys
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from judge.builder.cache import cache_folder
from judge.common.errors import JudgeError, ProblemError, UsageError
from judge.common.text import last_line, printable
from judge.protocol.channel import Channel, ChannelClosedError
from judge.protocol.jobs import DEVICE_VARIABLE, Job, Judged, Logged, Progress, Refused, Report
from judge.sandbox.launch import ForkServer

JUDGING_ROLE = "judge.evaluation.main"
HELPERS = ("judge.runner.main", "judge.builder.main")


class _RefereeProcess:
    def __init__(self, device: str, sandbox: bool, role: str, preloads: Sequence[str]) -> None:
        self._owner = os.getpid()
        self._server = ForkServer((role, *HELPERS, *preloads), cache_folder(), sandbox)
        self._process = self._server.spawner.spawn(role, {DEVICE_VARIABLE: device}, may_spawn=True)
        self._channel: Channel[Report] = Channel(self._process.connection, Report)

    def is_idle(self) -> bool:
        """Says whether it can take a job: not if it has died, or belongs to the process that forked this one."""
        return os.getpid() == self._owner and self._channel.is_idle()

    def judge(self, job: Job, progress: Callable[[str], None]) -> Judged:
        try:
            self._channel.send(job)
            while isinstance(report := self._channel.receive(), Progress | Logged):
                if isinstance(report, Logged):
                    logging.getLogger(report.logger).log(report.level, "%s", report.text)
                else:
                    progress(report.text)
        except ChannelClosedError:
            return Judged(replace(job.blank, message=printable(f"the referee stopped: {self._last_words()}")))
        if isinstance(report, Refused):
            raise (ProblemError if report.invalid_problem else UsageError)(report.message)
        return report

    def close(self) -> None:
        # A forked copy of the caller must not end what the original still uses.
        if os.getpid() == self._owner:
            self._process.close()
            self._server.close()

    def _last_words(self) -> str:
        printed, status = "", None
        with suppress(JudgeError):
            ended = self._process.stop(grace_s=5)
            printed, status = ended.log, ended.status
        cause = last_line(printed or self._server.last_words()) or f"its exit status is {status}"
        return f"{cause}. `judge doctor` may say why."


class WarmReferee:
    def __init__(self, device: str, sandbox: bool, role: str = JUDGING_ROLE, preloads: Sequence[str] = ()) -> None:
        """`role` is the module that its process runs. `preloads` are imported once, for all its runners."""
        if sys.platform != "linux":
            raise UsageError("The judge runs on Linux. Elsewhere, use WSL2 or a container.")
        self._start = partial(_RefereeProcess, device, sandbox, role, preloads)
        self._running: list[_RefereeProcess] = []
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
        """Starts the process, and returns at once. The device stays untouched until the first job."""
        if not self._running:
            self._running.append(self._start())

    def close(self) -> None:
        _close_all(self._running)

    def retire(self) -> None:
        """Ends the process for good, from any thread. A job under way ends as the judge's failure."""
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


def _close_all(processes: list[_RefereeProcess]) -> None:
    with suppress(IndexError):
        while True:
            processes.pop().close()
