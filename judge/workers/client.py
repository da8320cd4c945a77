"""The referee's handle on one runner: its messages, its clock, its memory and its builds."""

import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from judge.builder.emulated_service import EmulatedBuildService
from judge.builder.service import BuildService
from judge.common.errors import JudgeError, MisfitError
from judge.common.text import size_text
from judge.devices.exported_memory import MAX_CHUNKS
from judge.emulator.choice import alignment_for
from judge.problems.sources import Sources
from judge.protocol.builds import BuildFailed
from judge.protocol.channel import ChannelClosedError, ProtocolError
from judge.protocol.messages import (
    Deferring,
    Denied,
    Done,
    Drop,
    Emulate,
    Export,
    Failed,
    Load,
    Loaded,
    NeedBuild,
    NeedMemory,
    Reply,
    Share,
    Tidy,
)
from judge.protocol.values import Area
from judge.results.result import Verdict
from judge.workers.context import RunContext
from judge.workers.endings import NeedsTorchsWeightsError, RejectionError, death, overrun
from judge.workers.limits import MAX_BUILDING_S, MAX_BUILDS
from judge.workers.pool import Connection

T = TypeVar("T")
_SMALLEST_SEGMENT, _LARGEST_SPARE = 2**21, 2**28
_WEIGH_EVERY_S, _PAUSE_S = 0.25, 0.0002
_CLAIMABLE = (Verdict.COMPILE_ERROR, Verdict.MEMORY_LIMIT, Verdict.JUDGE_ERROR)


class RunnerClient:
    def __init__(
        self,
        context: RunContext,
        connection: Connection,
        code: dict[str, Sources],
        memory_limit: int,
        is_reference: bool,
    ) -> None:
        """`code` is what it will run, by folder. The last is its own."""
        self._context = context
        self._code = code
        self._is_reference = is_reference
        self._abandoned = threading.Event()
        self.process, self._channel = connection.process, connection.channel
        self.gate, self.arena, self.exported = connection.gate, connection.arena, connection.exported
        self.connection, self._shared_memory = connection, context.shared_memory
        # The verification timer also reads the inputs from an arena on the device.
        self.exports_memory = connection.exports_memory and self._shared_memory is context.device.shared_memory
        workshop = context.workshop(self._while_building)
        service = EmulatedBuildService if context.is_emulated else BuildService
        asked = "it was asked for" if context.job.stock_build else None
        why_stock = "the GPU is used through torch alone" if context.device.is_portable else asked
        self.builds = service(workshop, context.device.architecture, why_stock)
        self.lock = context.new_lock()
        self.used_s = 0.0
        """Time spent waiting for the runner. Builds and other runs' turns are not in it."""
        self.limit_s = math.inf
        self.gpu_memory_limit: int | None = None
        self.call_is_over: Callable[[], bool] | None = None
        """Set while the referee's stream waits for a call. Until then, the exported memory must stay as it is."""
        self.failed_build: str | None = None
        self._builds_asked, self._building_s = 0, 0.0
        self._deferred_a_draw = False
        self.limit_memory(memory_limit)

    @property
    def has_ended(self) -> bool:
        return self.process.ended is not None

    @property
    def scratch(self) -> Path:
        return self.process.scratch

    def stop(self) -> None:
        """Ends the process, and lets go of the memory that it exported."""
        self.process.stop()
        self.exported.clear()

    def renew_time_limit(self, limit_s: float) -> None:
        self.used_s, self.limit_s = 0.0, limit_s

    def wait_until_gone(self) -> None:
        self.process.wait_until_gone()

    def device_memory_held(self) -> int:
        return self._context.device.memory_held_by(self.process.family())

    def emulate_if_needed(self, seed: int) -> None:
        if isinstance(self.builds, EmulatedBuildService):
            self.request(Emulate(self.builds.emulator(), seed, alignment_for(self._context.job.entry)), Done)

    def load(self, request: Load) -> Loaded:
        """Has the runner construct its model. Raises NeedsTorchsWeightsError if a deferred draw may have failed it."""
        try:
            return self.request(request, Loaded)
        except RejectionError as error:
            # Reading a deferred weight, which has no memory, crashes the process or raises RuntimeError.
            may_have_read_it = self.has_ended or error.message.startswith("RuntimeError")
            if self._deferred_a_draw and error.verdict is Verdict.RUNTIME_ERROR and may_have_read_it:
                raise NeedsTorchsWeightsError from None
            raise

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
        while (message := self.poll(reply, _WEIGH_EVERY_S)) is None:
            self.check_gpu_memory()
        return message

    def poll(self, reply: type[T], patience_s: float) -> T | None:
        """Gives the next reply, or None after `patience_s` of silence. Serves the runner's own requests meanwhile."""
        while (message := self._next(patience_s)) is not None:
            if isinstance(message, reply):
                return message
            if isinstance(message, Failed):
                raise self._failure(message)
            if isinstance(message, NeedBuild):
                self._build(message)
            elif isinstance(message, Export):
                self._map(message)
            elif isinstance(message, Deferring) and self._context.draws_on_device:
                self._deferred_a_draw = True
            elif isinstance(message, NeedMemory) and self._is_reference:
                # Doubling keeps the segments few.
                spare = min(sum(self.arena.sizes(message.area)), _LARGEST_SPARE)
                self._grant(message.area, max(message.size, spare))
            else:
                raise tampering(f"{type(message).__name__} out of turn")
        return None

    def poll_at_gate(self, reply: type[T], patience_s: float) -> T | None:
        """Polls a runner that may be waiting for the gate to open. Such a wait is off its clock."""
        used_before = self.used_s
        if (message := self.poll(reply, patience_s)) is None:
            self.used_s = used_before
        return message

    def check_gpu_memory(self, own_word: int = 0) -> None:
        """Rejects a runner that is over its limit. `own_word` is its own figure, for where the driver has none."""
        if not (limit := self.gpu_memory_limit):
            return
        if max(own_word, self.device_memory_held()) > limit:
            raise RejectionError(Verdict.MEMORY_LIMIT, f"used more than {size_text(limit)} of GPU memory")

    def share(self, area: Area, size: int) -> None:
        memory, size = self._shared_memory, max(size, _SMALLEST_SEGMENT)
        try:
            if size > memory.free():
                raise MemoryError
            segment, descriptor = memory.allocate(size)
        except MemoryError:
            raise self._context.misfit(size, memory.is_on_host) from None
        try:
            self.arena.segments[area].append(segment)
            self.limit_memory(self._memory_limit)
            self.request(Share(area, segment.numel(), memory.is_on_host), Done, [descriptor])
        finally:
            os.close(descriptor)

    def drop_all(self) -> None:
        """Drops every area of its arena."""
        for area in list(self.arena.segments):
            self.drop(area)

    def drop(self, area: Area) -> None:
        if self.arena.segments[area]:
            self.request(Drop(area), Done)
            self._context.device.synchronize()
            self.arena.segments[area].clear()

    def tidy(self) -> None:
        self.request(Tidy(), Done)
        self.exported.clear()

    def limit_memory(self, size: int) -> None:
        """Limits its host memory. The shared segments are the judge's, and come on top."""
        self._memory_limit = size
        self.process.limit_memory(size + (self.arena.total_size() if self._shared_memory.is_on_host else 0))

    def log(self) -> str:
        """Ends the process."""
        return self.process.stop().log

    def abandon(self) -> None:
        """Ends the process and any build for it, from any thread."""
        self._abandoned.set()
        self.process.abandon()

    def _next(self, patience_s: float) -> Reply | None:
        start = time.monotonic()
        try:
            message = self._channel.poll(min(patience_s, self.limit_s - self.used_s))
        except ChannelClosedError:
            self._check_wanted()
            raise self._excused(death(self.process.stop(grace_s=10), self._memory_limit, self._folders())) from None
        except ProtocolError as error:
            raise tampering(str(error)) from None
        self._spend(time.monotonic() - start)
        return message

    def _spend(self, seconds: float) -> None:
        self.used_s += seconds
        if self.used_s >= self.limit_s:
            raise self._overrun()

    def _map(self, chunk: Export) -> None:
        while self.call_is_over and not self.call_is_over():
            time.sleep(_PAUSE_S)
            self._spend(_PAUSE_S)
        try:
            with ExitStack() as stack:
                stack.callback(os.close, descriptor := self._channel.take_file())
                if not self.exports_memory or len(self.exported) >= MAX_CHUNKS:
                    raise ValueError
                self.exported.add(chunk.address, self._shared_memory.attach(descriptor, chunk.size))
        except (JudgeError, MemoryError, ProtocolError, RuntimeError, ValueError):
            raise tampering("memory that cannot be mapped") from None

    def _grant(self, area: Area, size: int) -> None:
        try:
            self.share(area, size)
        except MisfitError:
            self.send(Denied())

    def _build(self, request: NeedBuild) -> None:
        self._builds_asked, start = self._builds_asked + 1, time.monotonic()
        if self._builds_asked > MAX_BUILDS or self._building_s > MAX_BUILDING_S:
            limit = f"{MAX_BUILDS} builds, or {MAX_BUILDING_S // 60} minutes of them"
            raise RejectionError(Verdict.TIME_LIMIT, f"it asked for more than {limit}")
        with self.lock.released():
            reply = self.builds.build(request.spec, [*self._code.values()][-1], self.process.scratch)
        self._building_s += time.monotonic() - start
        self.failed_build = reply.output if isinstance(reply, BuildFailed) else None
        self.send(reply)

    def _failure(self, failed: Failed) -> RejectionError:
        verdict = failed.verdict if failed.verdict in _CLAIMABLE else Verdict.RUNTIME_ERROR
        if self.failed_build and verdict is Verdict.RUNTIME_ERROR:
            # It caught the build's error, and tripped over the missing extension later.
            return RejectionError(Verdict.COMPILE_ERROR, f"{self.failed_build}\nand after that: {failed.message}")
        return self._excused(RejectionError(verdict, failed.message))

    def _overrun(self) -> RejectionError:
        ended, on_gpu = self.process.stop(want_stack=True), self._context.device.info.kind == "cuda"
        return self._excused(overrun(ended, self.limit_s, self._folders(), on_gpu))

    def _excused(self, error: RejectionError) -> RejectionError:
        """Turns a limit that was hit under emulation into no verdict, since a GPU might have kept to it."""
        if self._context.is_emulated and error.verdict in (Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT):
            advice = "Under emulation that is no verdict: it needs a GPU, or a higher limit."
            return RejectionError(Verdict.JUDGE_ERROR, f"{error.message}\n{advice}")
        return error

    def _folders(self) -> dict[Path, str]:
        return {self.process.scratch / folder: sources.folder for folder, sources in self._code.items()}

    def _while_building(self) -> None:
        self._check_wanted()
        if self._context.job.keep_warm and not self._is_reference:
            self._context.pool.top_up()

    def _check_wanted(self) -> None:
        if self._abandoned.is_set():
            raise JudgeError("the run was abandoned")


def tampering(what: str) -> RejectionError:
    return RejectionError(Verdict.RULE_VIOLATION, f"its process tampered with the judge's messages: it sent {what}")
