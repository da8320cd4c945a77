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
        self._issued = 0

    def issue(self, count: int) -> range:
        """Tickets that the gate is still shut to."""
        self._issued += count
        return range(self._issued - count + 1, self._issued + 1)

    def open(self, ticket: int | None = None) -> None:
        """Up to `ticket`, or to all that were issued."""
        self._word.value = max(self._word.value, self._issued if ticket is None else ticket)

    def close(self) -> None:
        os.close(self.descriptor)
