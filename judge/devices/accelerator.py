"""What timing needs of a device that works through a queue of its own, such as a GPU of any vendor."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from judge.devices.base import Device
from judge.devices.gate import Gate
from judge.protocol.messages import Span

TICK_US = 0.032
"""The step of a GPU's clock, and so the shortest time."""


class SpanTimer(Protocol):
    """A runner's clock for the samples."""

    def start(self, head_start_us: float) -> None:
        """Flushes the cache, and keeps the device busy for so long, so that the host can queue its launches."""
        ...

    def stop(self) -> Span:
        """Waits for the device, and measures all that it did since `start`."""
        ...


class Turns(Protocol):
    """The referee's turns on the device, just before and just after a runner's call."""

    def start(self, ticket: int, writes: NDArray[np.int64], reads: NDArray[np.int64]) -> None:
        """Copies each row of `writes` (target, source, size), opens the gate, and then reads `reads` (source, size)."""
        ...

    def are_over(self) -> bool: ...

    def read(self) -> tuple[float, float, bytes]:
        """Gives the µs between the two turns, the µs that they took themselves, and the bytes that were read."""
        ...

    def close(self) -> None:
        """Ends the wait for any call. The runner must be gone if one is under way."""
        ...


class Accelerator(Device):
    @abstractmethod
    def span_timer(self) -> AbstractContextManager[SpanTimer]:
        """Gives a runner its clock for one batch."""

    @abstractmethod
    def forget_peak_memory(self) -> None: ...


class GatedAccelerator(Accelerator):
    """An accelerator on which the referee can hold a runner's call back, and so verify its time."""

    @abstractmethod
    def turns(self, gate: Gate) -> Turns:
        """Gives the referee its turns around the calls of the runner that waits at `gate`."""

    @abstractmethod
    def wait_at_gate(self, ticket: int) -> None:
        """Holds a runner's later work back until the referee opens the gate to `ticket`."""

    @abstractmethod
    def signal_done(self, ticket: int) -> None:
        """Lets the referee have its second turn once the runner's earlier work is done."""

    @abstractmethod
    def export(self, address: int, size: int) -> Iterator[tuple[int, int, int]]:
        """Yields the start, the size and a short-lived descriptor of each chunk in the range that the referee lacks."""
