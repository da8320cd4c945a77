"""The processes that build entries ahead of their turn. Any number of threads may use them at once."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from functools import partial

from judge.builder.cache import cache_folder
from judge.common.errors import JudgeError, UsageError
from judge.common.text import last_line
from judge.devices.host import available_memory
from judge.devices.lock import DeviceLock
from judge.protocol.channel import Channel, ChannelClosedError
from judge.protocol.jobs import DeviceDescription, DeviceList, Job, ListDevices, PrebuildJob, Prebuilt, Refused
from judge.sandbox.launch import ForkServer
from judge.sandbox.process import Process
from judge.scheduling.warm_referee import HELPERS

_ROLE, _PRELOAD = "judge.workers.prebuild", "judge.runner.prebuild_preload"
_STOCK_BUILD_BYTES, _FOR_JUDGING_BYTES = 4 * 2**30, 8 * 2**30
_Reply = DeviceList | Prebuilt | Refused


def build_slots() -> int:
    return max(1, min(len(os.sched_getaffinity(0)), (available_memory() - _FOR_JUDGING_BYTES) // _STOCK_BUILD_BYTES))


class Prebuilder:
    def __init__(self, device: str, sandbox: bool, slots: int | None = None) -> None:
        self.slots = slots or build_slots()
        self._free_slots = threading.Semaphore(self.slots)
        self._idle: list[Process] = []
        self._processes: weakref.WeakSet[Process] = weakref.WeakSet()
        self._server = ForkServer((_ROLE, *HELPERS, _PRELOAD), cache_folder(), sandbox)
        self.close: Callable[[], object] = weakref.finalize(self, _close, os.getpid(), self._server, self._processes)
        try:
            self.devices = self._list_devices(device)
        except BaseException:
            self.close()
            raise

    def _list_devices(self, device: str) -> tuple[DeviceDescription, ...]:
        """Describes every GPU, unless `device` names one."""
        # In a process that is thrown away, since it starts the GPU's driver.
        with closing(self._spawn()) as process:
            try:
                reply = _ask(process, ListDevices(device))
            except ChannelClosedError:
                cause = last_line(self._server.last_words() or process.stop(grace_s=5).log)
                raise JudgeError(f"The judge could not start: {cause}. `judge doctor` may say why.") from None
        if isinstance(reply, Refused):
            raise UsageError(reply.message)
        assert isinstance(reply, DeviceList)
        if reply.devices[0].info.kind == "cuda":
            self._server.give_way()  # A run on a GPU needs a core too, to queue its calls in time.
        return reply.devices

    def prebuild(self, job: Job, device: DeviceDescription, only_reference: bool = False) -> Prebuilt:
        """Builds the job's extensions into the cache. It never fails, since the real run can do without it."""
        with self._free_slots, ExitStack() as stack, suppress(ChannelClosedError, JudgeError, OSError):
            if device.info.kind == "cpu":
                # There a build would take the cores of a timed call.
                stack.enter_context(stack.enter_context(closing(DeviceLock("cpu", lambda: None))).shared())
            process = self._take()
            with ExitStack() as unless_it_answers:
                unless_it_answers.callback(process.close)
                reply = _ask(process, PrebuildJob(job, device, only_reference))
                unless_it_answers.pop_all()
            self._idle.append(process)
            assert isinstance(reply, Prebuilt)
            return reply
        return Prebuilt()

    def _take(self) -> Process:
        try:
            return self._idle.pop()
        except IndexError:
            return self._spawn()

    def _spawn(self) -> Process:
        self._processes.add(process := self._server.spawner.spawn(_ROLE, may_spawn=True))
        return process


class LazyPrebuilder:
    """Builds for one device, and starts its processes only when it is first asked to, or again after `close`."""

    def __init__(self, device: str, sandbox: bool) -> None:
        self._start = partial(Prebuilder, device, sandbox)
        self._starting = threading.Lock()
        self._started: Prebuilder | None = None

    def prebuild(self, job: Job) -> Prebuilt:
        with self._starting:
            started = self._started = self._started or self._start()
        return started.prebuild(job, started.devices[0])

    def close(self) -> None:
        started, self._started = self._started, None
        if started:
            started.close()


def _ask(process: Process, request: ListDevices | PrebuildJob) -> _Reply:
    channel: Channel[_Reply] = Channel(process.connection, _Reply)
    channel.send(request)
    return channel.receive()


def _close(owner: int, server: ForkServer, processes: Iterable[Process]) -> None:
    # A forked copy of the caller must not end what the original still uses.
    if os.getpid() == owner:
        for process in list(processes):
            process.close()
        server.close()
