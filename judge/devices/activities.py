"""CUPTI's records of what a GPU did. cuda-bindings does not cover CUPTI, so its few calls are declared here."""

import ctypes
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any, NamedTuple

_COPY, _FILL, _KERNEL = 1, 2, 10
_KINDS = _COPY, _FILL, _KERNEL
# Where these fields lie in a record. Later versions of CUPTI only append fields.
_START_AT, _END_AT, _KERNEL_NAME_AT = 16, 24, 104
# CUPTI hands a full buffer back at once, with its lock held, while a launch from C++ may hold Python's. So a buffer
# has room for 300,000 kernels. It is mapped afresh and declared zeroed, so only the pages that are used cost anything.
_BUFFER_BYTES = 2**26
_BUFFERS_ARE_ZEROED = 5
_FORCED = 1
_REQUESTED = ctypes.CFUNCTYPE(None, POINTER(c_void_p), POINTER(c_size_t), POINTER(c_size_t))
_COMPLETED = ctypes.CFUNCTYPE(None, c_void_p, c_uint, c_void_p, c_size_t, c_size_t)


class Activity(NamedTuple):
    kernel: bytes | None
    """None for a copy or a fill."""
    start_ns: int
    end_ns: int

    @property
    def duration_ns(self) -> int:
        return max(self.end_ns - self.start_ns, 1)


class ActivityLog:
    def __init__(self, cupti: ctypes.CDLL | None) -> None:
        """Without CUPTI, it stays empty."""
        self._cupti = cupti
        self._callbacks = _REQUESTED(self._give_buffer), _COMPLETED(self._read_buffer)
        self._buffers: dict[int, object] = {}
        self._activities: list[Activity] = []
        self._is_recording = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        if (cupti := self._cupti) is None:
            yield
            return
        cupti.cuptiActivitySetAttribute(_BUFFERS_ARE_ZEROED, byref(c_size_t(1)), byref(ctypes.c_uint8(1)))
        failed = cupti.cuptiActivityRegisterCallbacks(*self._callbacks) or any(map(cupti.cuptiActivityEnable, _KINDS))
        self._is_recording = not failed
        try:
            yield
        finally:
            for kind in _KINDS:
                cupti.cuptiActivityDisable(kind)
            self.take()
            self._is_recording = False

    def take(self) -> list[Activity]:
        """Gives the activities since the last time. Wait for the GPU first."""
        if self._cupti:
            self._cupti.cuptiActivityFlushAll(_FORCED)
        taken, self._activities = self._activities, []
        return taken if self._is_recording else []

    def _give_buffer(self, address: Any, size: Any, most_records: Any) -> None:
        buffer = ctypes.c_char.from_buffer(mmap.mmap(-1, _BUFFER_BYTES, mmap.MAP_PRIVATE))
        address[0], size[0], most_records[0] = ctypes.addressof(buffer), _BUFFER_BYTES, 0
        self._buffers[address[0]] = buffer

    def _read_buffer(self, context: int, stream: int, address: int, size: int, used: int) -> None:
        assert self._cupti
        record = c_void_p()
        while not self._cupti.cuptiActivityGetNextRecord(c_void_p(address), c_size_t(used), byref(record)):
            assert record.value
            if (kind := c_uint.from_address(record.value).value) in _KINDS:
                start, end = (c_uint64.from_address(record.value + at).value for at in (_START_AT, _END_AT))
                name = c_char_p.from_address(record.value + _KERNEL_NAME_AT).value or b"?" if kind == _KERNEL else None
                self._activities.append(Activity(name, start, end))
        self._buffers.pop(address, None)
