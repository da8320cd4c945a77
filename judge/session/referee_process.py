"""A session's fork server and referee."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from judge.builder.cache import cache_folder
from judge.common.errors import JudgeError, ProblemError, UsageError
from judge.common.text import last_line, printable
from judge.protocol.channel import Channel, ChannelClosedError
from judge.protocol.jobs import DEVICE_VARIABLE, Job, Judged, Progress, Refused, Report
from judge.sandbox.launch import ForkServer

HELPERS = ("judge.runner.main", "judge.builder.main")


class RefereeProcess:
    def __init__(self, device: str, sandbox: bool, role: str) -> None:
        self._owner = os.getpid()
        self._server = ForkServer((role, *HELPERS), cache_folder(), sandbox)
        self._process = self._server.spawner.spawn(role, {DEVICE_VARIABLE: device}, may_spawn=True)
        self._channel: Channel[Report] = Channel(self._process.connection, Report)

    def is_idle(self) -> bool:
        """False if it has died since its last job, or belongs to the process that this one was forked from."""
        return os.getpid() == self._owner and self._channel.is_idle()

    def judge(self, job: Job, progress: Callable[[str], None]) -> Judged:
        try:
            self._channel.send(job)
            while isinstance(report := self._channel.receive(), Progress):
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
