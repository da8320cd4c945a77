"""The referee's handle on one runner: its messages, its clock, its memory and its builds."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from judge.builder.cache import BuildCache
from judge.builder.service import BuildService
from judge.common.errors import JudgeError, ProblemError
from judge.common.text import size_text
from judge.devices.base import Device
from judge.devices.gate import Gate
from judge.devices.lock import DeviceLock
from judge.protocol.arena import Arena
from judge.protocol.builds import BuildFailed
from judge.protocol.channel import Channel, ChannelClosedError, ProtocolError
from judge.protocol.messages import (
    MAX_RUNNER_MESSAGE,
    Denied,
    Done,
    Drop,
    Failed,
    NeedBuild,
    NeedMemory,
    Open,
    Opened,
    Reply,
    Share,
    Tidy,
)
from judge.protocol.values import Area
from judge.referee.endings import RejectionError, death, overrun
from judge.referee.launch_record import LaunchRecord
from judge.results.result import Verdict
from judge.sandbox.process import Spawner
from judge.workspace.sources import Sources

T = TypeVar("T")
_START_WITHIN_S = 120.0
_SMALLEST_SEGMENT, _LARGEST_SPARE = 2**21, 2**28
_CLAIMABLE = (Verdict.COMPILE_ERROR, Verdict.MEMORY_LIMIT, Verdict.JUDGE_ERROR)


@dataclass(frozen=True)
class Venue:
    """What all runners of one run have in common."""

    device: Device
    spawner: Spawner
    cache: Path
    progress: Callable[[str], None]

    def new_lock(self) -> DeviceLock:
        return DeviceLock(self.device.identity, lambda: self.progress("Waiting for another run on this device"))

    def misfit(self, needed: int) -> ProblemError:
        return ProblemError(
            f"The problem does not fit on {self.device.info.name}: "
            f"it needs {size_text(needed)} more, and {size_text(self.device.free_memory())} is free."
        )


class Remote:
    def __init__(self, venue: Venue, code: dict[str, Sources], memory_limit: int, may_ask_for_memory: bool) -> None:
        """`code` is what it will run, by folder. The last is its own."""
        self._venue = venue
        self._code = code
        self._may_ask_for_memory = may_ask_for_memory
        self._memory_limit = memory_limit
        self._abandoned = threading.Event()
        self._process = venue.spawner.spawn("judge.runner.main", venue.device.runner_environment, memory_limit)
        self._channel: Channel[Reply] = Channel(self._process.connection, Reply, MAX_RUNNER_MESSAGE)
        self.builds = BuildService(
            venue.spawner, BuildCache(venue.cache), venue.device.architecture, venue.progress, self._check_wanted
        )
        self.arena = Arena()
        self.gate = Gate()
        self.lock = venue.new_lock()
        self.used_s = 0.0
        """Time spent waiting for the runner. Builds and other runs' turns are not in it."""
        self.limit_s = _START_WITHIN_S
        self.failed_build: str | None = None

    @property
    def has_ended(self) -> bool:
        return self._process.ended is not None

    def open(self, meanwhile: Callable[[], None] = lambda: None) -> None:
        device = self._venue.device
        record = LaunchRecord(self._venue.cache, device.identity)
        try:
            with self.lock.shared():
                self.send(Open("cuda" if device.info.kind == "cuda" else "cpu", record.read()), [self.gate.descriptor])
                meanwhile()
                record.add(self.expect(Opened).launch_times_us)
        except RejectionError as error:
            cause = self.log().strip().rpartition("\n")[2] or error.message
            raise JudgeError(f"a runner could not open {self._venue.device.info.name}: {cause}") from None
        self.used_s = 0.0

    def request(self, message: object, reply: type[T], files: Sequence[int] = ()) -> T:
        with self.lock.shared():
            self.send(message, files)
            return self.expect(reply)

    def send(self, message: object, files: Sequence[int] = ()) -> None:
        try:
            # If it has died, the next read says how.
            with suppress(ChannelClosedError):
                self._channel.send(message, files, timeout=max(self.limit_s - self.used_s, 1.0))
        except TimeoutError:
            raise self._overrun() from None

    def expect(self, reply: type[T]) -> T:
        while (message := self.poll(reply, patience_s=3600)) is None:
            pass
        return message

    def poll(self, reply: type[T], patience_s: float) -> T | None:
        """The next reply, or None after `patience_s` of silence. Serves what the runner asks for meanwhile."""
        while (message := self._next(patience_s)) is not None:
            if isinstance(message, reply):
                return message
            if isinstance(message, Failed):
                raise self._failure(message)
            if isinstance(message, NeedBuild):
                self._build(message)
            elif isinstance(message, NeedMemory) and self._may_ask_for_memory:
                # Doubling keeps the segments few.
                spare = min(sum(self.arena.sizes(message.area)), _LARGEST_SPARE)
                self._grant(message.area, max(message.size, spare))
            else:
                raise tampering(f"{type(message).__name__} out of turn")
        return None

    def share(self, area: Area, size: int) -> None:
        device, size = self._venue.device, max(size, _SMALLEST_SEGMENT)
        try:
            if size > device.free_memory():
                raise MemoryError
            segment, descriptor = device.allocate(size)
        except MemoryError:
            raise self._venue.misfit(size) from None
        try:
            self.arena.segments[area].append(segment)
            self.limit_memory(self._memory_limit)
            self.request(Share(area, segment.numel()), Done, [descriptor])
        finally:
            os.close(descriptor)

    def drop(self, area: Area) -> None:
        if self.arena.segments[area]:
            self.request(Drop(area), Done)
            self._venue.device.synchronize()
            self.arena.segments[area].clear()

    def tidy(self) -> None:
        self.request(Tidy(), Done)

    def limit_memory(self, size: int) -> None:
        """The shared segments are the judge's, and come on top where they are host memory."""
        self._memory_limit = size
        on_host = self._venue.device.torch_device.type == "cpu"
        self._process.limit_memory(size + (self.arena.total_size() if on_host else 0))

    def log(self) -> str:
        """Ends the process."""
        return self._process.stop().log

    def abandon(self) -> None:
        """From any thread."""
        self._abandoned.set()
        self._process.abandon()

    def close(self) -> None:
        self.gate.open()
        self._process.close()
        self.gate.close()
        self.lock.close()
        self._venue.device.synchronize()
        self.arena.segments.clear()

    def _next(self, patience_s: float) -> Reply | None:
        start = time.monotonic()
        try:
            message = self._channel.poll(min(patience_s, self.limit_s - self.used_s))
        except ChannelClosedError:
            self._check_wanted()
            raise death(self._process.stop(grace_s=10), self._memory_limit, self._folders()) from None
        except ProtocolError as error:
            raise tampering(str(error)) from None
        self.used_s += time.monotonic() - start
        if self.used_s >= self.limit_s:
            raise self._overrun()
        return message

    def _grant(self, area: Area, size: int) -> None:
        try:
            self.share(area, size)
        except ProblemError:
            self.send(Denied())

    def _build(self, request: NeedBuild) -> None:
        with self.lock.released():
            reply = self.builds.build(request.spec, [*self._code.values()][-1], self._process.scratch)
        self.failed_build = reply.output if isinstance(reply, BuildFailed) else None
        self.send(reply)

    def _failure(self, failed: Failed) -> RejectionError:
        verdict = failed.verdict if failed.verdict in _CLAIMABLE else Verdict.RUNTIME_ERROR
        if self.failed_build and verdict is Verdict.RUNTIME_ERROR:
            # It caught the build's error, and tripped over the missing extension later.
            return RejectionError(Verdict.COMPILE_ERROR, f"{self.failed_build}\nand after that: {failed.message}")
        return RejectionError(verdict, failed.message)

    def _overrun(self) -> RejectionError:
        return overrun(
            self._process.stop(want_stack=True), self.limit_s, self._folders(), self._venue.device.info.kind == "cuda"
        )

    def _folders(self) -> dict[Path, str]:
        return {self._process.scratch / folder: sources.folder for folder, sources in self._code.items()}

    def _check_wanted(self) -> None:
        if self._abandoned.is_set():
            raise JudgeError("the run was abandoned")


def tampering(what: str) -> RejectionError:
    return RejectionError(Verdict.RULE_VIOLATION, f"its process tampered with the judge's messages: it sent {what}")
