"""The processes that build entries ahead of their turn. Any number of threads may use them at once."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress

from judge.builder.cache import cache_folder
from judge.common.errors import JudgeError, UsageError
from judge.common.text import last_line
from judge.devices.host import available_memory
from judge.devices.lock import DeviceLock
from judge.protocol.channel import Channel, ChannelClosedError
from judge.protocol.jobs import Job, Refused, Rehearsal, Rehearsed, Seat, Survey, Surveyed
from judge.sandbox.launch import ForkServer
from judge.sandbox.process import Process
from judge.session.referee_process import HELPERS
from judge.workspace.sources import Sources

_ROLE = "judge.referee.rehearsal"
_STOCK_BUILD_BYTES, _FOR_JUDGING_BYTES = 4 * 2**30, 8 * 2**30
_Reply = Surveyed | Rehearsed | Refused


def build_slots() -> int:
    return max(1, min(len(os.sched_getaffinity(0)), (available_memory() - _FOR_JUDGING_BYTES) // _STOCK_BUILD_BYTES))


def may_build(entry: Sources) -> bool:
    """A wrong guess costs only time."""
    return any(b"cpp_extension" in content or b"load_inline" in content for content in entry.files.values())


class Rehearsals:
    def __init__(self, sandbox: bool, slots: int) -> None:
        self.slots = slots
        self._free_slots = threading.Semaphore(slots)
        self._idle: list[Process] = []
        self._processes: weakref.WeakSet[Process] = weakref.WeakSet()
        self._server = ForkServer((_ROLE, *HELPERS), cache_folder(), sandbox)
        self.close: Callable[[], object] = weakref.finalize(self, _close, os.getpid(), self._server, self._processes)

    def survey(self, device: str) -> tuple[Seat, ...]:
        """Every GPU, unless `device` names one."""
        # In a process that is thrown away, since it starts the GPU's driver.
        with closing(self._spawn()) as process:
            try:
                reply = _ask(process, Survey(device))
            except ChannelClosedError:
                cause = last_line(self._server.last_words() or process.stop(grace_s=5).log)
                raise JudgeError(f"The judge could not start: {cause}. `judge doctor` may say why.") from None
        if isinstance(reply, Refused):
            raise UsageError(reply.message)
        assert isinstance(reply, Surveyed)
        if reply.seats[0].info.kind == "cuda":
            self._server.give_way()  # A run on a GPU needs a core too, to queue its calls in time.
        return reply.seats

    def rehearse(self, job: Job, seat: Seat, only_reference: bool = False) -> Rehearsed:
        """It never fails, since the real run can do without it."""
        with self._free_slots, ExitStack() as stack, suppress(ChannelClosedError, JudgeError, OSError):
            if seat.info.kind == "cpu":
                # There a build would take the cores of a timed call.
                stack.enter_context(stack.enter_context(closing(DeviceLock("cpu", lambda: None))).shared())
            process = self._take()
            with ExitStack() as unless_it_answers:
                unless_it_answers.callback(process.close)
                reply = _ask(process, Rehearsal(job, seat, only_reference))
                unless_it_answers.pop_all()
            self._idle.append(process)
            assert isinstance(reply, Rehearsed)
            return reply
        return Rehearsed()

    def _take(self) -> Process:
        try:
            return self._idle.pop()
        except IndexError:
            return self._spawn()

    def _spawn(self) -> Process:
        self._processes.add(process := self._server.spawner.spawn(_ROLE, may_spawn=True))
        return process


def _ask(process: Process, request: Survey | Rehearsal) -> _Reply:
    channel: Channel[_Reply] = Channel(process.connection, _Reply)
    channel.send(request)
    return channel.receive()


def _close(owner: int, server: ForkServer, processes: Iterable[Process]) -> None:
    # A forked copy of the caller must not end what the original still uses.
    if os.getpid() == owner:
        for process in list(processes):
            process.close()
        server.close()
