"""The referee's turns on the GPU, just before and just after a runner's call.

Contexts take turns, so the time between the two is the call plus two switches, whatever the runner's own events say.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_uint64, c_void_p
from functools import cache

import torch

from judge.devices import driver
from judge.devices.base import Device
from judge.devices.gate import DONE_OFFSET, Gate

_WRITING_BLOCKS, _WRITING_THREADS = 256, 256
_LONGEST_HOLD_S = 1.0


class Relay:
    def __init__(self, device: Device, gate: Gate) -> None:
        self._device = device
        self._gate, self._word = gate, driver.map_page(gate.address)
        self._tables: list[torch.Tensor] = []
        _copy(torch.zeros(1, 3, dtype=torch.int64, device=device.torch_device), 1, 1)

    def start(self, ticket: int, writes: torch.Tensor, reads: torch.Tensor) -> torch.Tensor:
        """Copies each row of `writes` (target, source, size), lets the call through, then reads a byte at each address.

        The bytes are in the returned tensor once `is_over`.
        """
        device, (begun, opened, done, ended) = self._device, _events()
        seen = torch.empty(len(reads), dtype=torch.uint8, device=device.torch_device)
        glimpses = torch.stack([seen.data_ptr() + torch.arange(len(reads)), reads, torch.ones_like(reads)], dim=1)
        self._tables = [table.to(device.torch_device) for table in (writes, glimpses)]
        # Loading a kernel or taking memory would block behind the hold, so do it all now.
        _copy(self._tables[1], 1, 1)
        device.flush_cache()
        with _held():
            driver.record(begun)
            _copy(self._tables[0], _WRITING_BLOCKS, _WRITING_THREADS)
            device.flush_cache()
            driver.record(opened)
            driver.signal(self._word, ticket)
            driver.hold_stream(c_uint64(self._word.value + DONE_OFFSET), ticket)
            driver.record(done)
            _copy(self._tables[1], 1, 1)
            driver.record(ended)
        return seen

    def is_over(self) -> bool:
        return driver.has_happened(_events()[-1])

    def read_us(self) -> tuple[float, float]:
        """The time between the referee's turns, and the time that they took themselves."""
        begun, opened, done, ended = _events()
        return driver.elapsed_us(opened, done), driver.elapsed_us(begun, opened) + driver.elapsed_us(done, ended)

    def close(self) -> None:
        """The runner must be gone if a call is under way, or it could keep the referee waiting."""
        self._gate.give_up()
        self._device.synchronize()
        driver.unmap_page(self._gate.address)


@contextmanager
def _held() -> Iterator[None]:
    """Until all is queued, since an idle moment would hand the GPU over early."""
    gate, word = _own_gate()
    driver.hold_stream(word, gate.issue(1).start)
    # Should a driver call wait for the stream after all, it costs one reading and not the device's lock for good.
    rescue = threading.Timer(_LONGEST_HOLD_S, gate.open)
    rescue.start()
    try:
        yield
    finally:
        gate.open()
        rescue.cancel()


def _copy(table: torch.Tensor, blocks_a_row: int, threads: int) -> None:
    if len(table):
        driver.launch(_kernel(), (len(table), blocks_a_row), threads, table.data_ptr())


@cache
def _own_gate() -> tuple[Gate, c_uint64]:
    gate = Gate()
    return gate, driver.map_page(gate.address)


@cache
def _kernel() -> c_void_p:
    return driver.load_kernel("copy")


@cache
def _events() -> list[c_void_p]:
    return [driver.new_event() for _ in range(4)]
