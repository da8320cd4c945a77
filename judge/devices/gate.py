"""A word of shared host memory that a runner's stream waits on and the referee writes."""

import ctypes
import mmap
import os

from judge.devices.host import sealed_memory


class Gate:
    def __init__(self, descriptor: int | None = None) -> None:
        self.descriptor = sealed_memory(mmap.PAGESIZE) if descriptor is None else descriptor
        self._word = ctypes.c_uint32.from_buffer(mmap.mmap(self.descriptor, mmap.PAGESIZE))
        self.address = ctypes.addressof(self._word)
        self._ticket = 0

    def next_ticket(self) -> int:
        """The gate is shut to this ticket until `open`."""
        self._ticket += 1
        return self._ticket

    def open(self) -> None:
        self._word.value = self._ticket

    def close(self) -> None:
        os.close(self.descriptor)
