"""Runners that are ready before they are needed.

An entry always gets a process that has run no foreign code. A reference's process may serve its problem again.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field

from judge.common.errors import JudgeError
from judge.common.text import last_line
from judge.devices.base import Device
from judge.devices.exported_memory import ExportedMemory
from judge.devices.gate import Gate
from judge.devices.lock import DeviceLock
from judge.protocol.arena import Arena
from judge.protocol.channel import Channel, ChannelClosedError
from judge.protocol.messages import MAX_RUNNER_MESSAGE, Open, Opened, Reply
from judge.sandbox.process import Process, Spawner

_START_WITHIN_S = 120.0
_AT_ONCE = 10


@dataclass(eq=False)
class Connection:
    """A runner that has opened the device."""

    process: Process
    channel: Channel[Reply]
    gate: Gate = field(default_factory=Gate)
    arena: Arena = field(default_factory=Arena)
    exported: ExportedMemory = field(default_factory=ExportedMemory)
    exports_memory: bool = False


class RunnerPool:
    def __init__(self, device: Device, spawner: Spawner) -> None:
        self._device = device
        self.in_bulk = False
        """Whether other jobs wait behind the one in hand."""
        self._spawner = spawner
        self._threads = ThreadPoolExecutor(_AT_ONCE)
        self._spares: list[Future[Connection]] = []
        self._kept: tuple[str, Connection] | None = None

    @property
    def spares(self) -> int:
        return len(self._spares)

    @property
    def has_one_ready(self) -> bool:
        return any(spare.done() for spare in self._spares)

    def use(self, spawner: Spawner) -> None:
        """Ends the runners that were confined in another way."""
        if spawner.readable != self._spawner.readable:
            self.end_spares()
            if self._kept:
                self.close(self._kept[1])
            self._spawner, self._kept = spawner, None

    def take_for_reference(self, problem_hash: str) -> Future[Connection]:
        kept, self._kept = self._kept, None
        if kept and kept[0] == problem_hash and kept[1].channel.is_idle():
            return self._threads.submit(lambda: kept[1])
        if kept:
            self.close(kept[1])
        return self.take()

    def take(self) -> Future[Connection]:
        while self._spares:
            spare = self._spares.pop(0)
            if not spare.done() or (spare.exception() is None and spare.result().channel.is_idle()):
                return spare
            self.discard(spare)
        return self._threads.submit(self._open)

    def keep(self, problem_hash: str, connection: Connection) -> None:
        self._kept = (problem_hash, connection)

    def top_up(self) -> bool:
        """Starts one more spare if that is worthwhile now. False once there are enough."""
        if len(self._spares) >= self._device.spare_runners:
            return False
        # One at a time: each holds the device's lock, and timing has to wait for it.
        if all(spare.done() for spare in self._spares):
            self._spares.append(self._threads.submit(self._open))
        return True

    def stock_up(self) -> None:
        """Opens several runners for a batch at once. Timing has to wait while they do, and they are faster together."""
        if self.in_bulk and self._device.opens_slowly and len(self._spares) < 2:
            wanted = 2 * self._device.spare_runners - len(self._spares)
            self._spares += [self._threads.submit(self._open) for _ in range(wanted)]

    def end_spares(self) -> None:
        """Returns once their memory is free."""
        while self._spares:
            with suppress(JudgeError), ExitStack() as stack:
                stack.callback(self.close, connection := self._spares.pop().result())
                connection.process.wait_until_gone()

    def discard(self, connection: Future[Connection]) -> None:
        connection.add_done_callback(lambda done: None if done.exception() else self.close(done.result()))

    def close(self, connection: Connection) -> None:
        connection.gate.open()
        connection.process.close()
        connection.channel.close()
        connection.gate.close()
        if connection.arena.total_size() or connection.exported:
            self._device.synchronize()
            connection.arena.segments.clear()
            connection.exported.clear()

    def _open(self) -> Connection:
        device = self._device
        process = self._spawner.spawn("judge.runner.main", device.runner_environment)
        connection = Connection(process, Channel(process.connection, Reply, MAX_RUNNER_MESSAGE, takes_files=True))
        try:
            with closing(DeviceLock(device.identity, on_wait=lambda: None)) as lock, lock.shared():
                opening = Open("cuda" if device.info.kind == "cuda" else "cpu")
                connection.channel.send(opening, [connection.gate.descriptor])
                reply = connection.channel.poll(_START_WITHIN_S)
        except ChannelClosedError:
            reply = None
        if not isinstance(reply, Opened):
            cause = last_line(process.stop(grace_s=2).log) or "it did not answer"
            self.close(connection)
            raise JudgeError(f"a runner could not open {device.info.name}: {cause}")
        connection.exports_memory = reply.exports_memory
        return connection
