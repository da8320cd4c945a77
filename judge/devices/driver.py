"""The few CUDA driver calls that PyTorch does not offer."""

import ctypes
import mmap
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from judge.common.errors import JudgeError

_OUT_OF_MEMORY, _NOT_READY = 2, 600
_KERNEL_FAULTS = frozenset({700, 702, 710, 714, 715, 716, 717, 718, 719})
_PINNED = _POSIX_DESCRIPTOR = _ON_DEVICE = 1
_READ_WRITE = 3
_MAP_TO_DEVICE = 2
_WAIT_UNTIL_AT_LEAST = 0
_DEFAULT_STREAM = c_void_p(0)


class _Location(ctypes.Structure):
    _fields_ = (("type", c_int), ("id", c_int))


class _AllocationProperties(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("handle_types", c_int),
        ("location", _Location),
        ("win32_metadata", c_void_p),
        ("flags", c_uint64),
    )


class _Access(ctypes.Structure):
    _fields_ = (("location", _Location), ("flags", c_int))


class KernelFaultError(RuntimeError):
    """A kernel has crashed, and every later call in this process fails with it."""


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    _check(name, getattr(_library(), name)(*arguments))


def _check(name: str, status: int) -> None:
    if status == _OUT_OF_MEMORY:
        raise MemoryError("the GPU is out of memory")
    if status:
        text = c_char_p()
        _library().cuGetErrorString(status, byref(text))
        cause = (text.value or b"unknown error").decode()
        raise KernelFaultError(f"CUDA error: {cause}") if status in _KERNEL_FAULTS else JudgeError(f"{name}: {cause}")


class Mapping:
    """GPU memory that other processes can map too. It lives as long as this object does."""

    def __init__(self, handle: c_uint64, size: int, index: int) -> None:
        address = c_uint64()
        try:
            _call("cuMemAddressReserve", byref(address), c_size_t(size), c_size_t(0), c_uint64(0), c_uint64(0))
            _call("cuMemMap", address, c_size_t(size), c_size_t(0), handle, c_uint64(0))
        finally:
            _call("cuMemRelease", handle)
        weakref.finalize(self, _unmap, address, c_size_t(size))
        access = _Access(_Location(_ON_DEVICE, index), _READ_WRITE)
        _call("cuMemSetAccess", address, c_size_t(size), byref(access), c_size_t(1))
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address.value, False),
            "version": 2,
        }


def _unmap(address: c_uint64, size: c_size_t) -> None:
    _library().cuMemUnmap(address, size)
    _library().cuMemAddressFree(address, size)


def create_shared(size: int, index: int) -> tuple[Mapping, int]:
    properties = _AllocationProperties(_PINNED, _POSIX_DESCRIPTOR, _Location(_ON_DEVICE, index))
    granularity, handle, descriptor = c_size_t(), c_uint64(), c_int()
    _call("cuMemGetAllocationGranularity", byref(granularity), byref(properties), 0)
    size = -(-size // granularity.value) * granularity.value
    _call("cuMemCreate", byref(handle), c_size_t(size), byref(properties), c_uint64(0))
    _call("cuMemExportToShareableHandle", byref(descriptor), handle, _POSIX_DESCRIPTOR, c_uint64(0))
    return Mapping(handle, size, index), descriptor.value


def import_shared(descriptor: int, size: int, index: int) -> Mapping:
    handle = c_uint64()
    _call("cuMemImportFromShareableHandle", byref(handle), c_void_p(descriptor), _POSIX_DESCRIPTOR)
    return Mapping(handle, size, index)


def retain_chunk(address: int) -> tuple[int, int, int] | None:
    """The start, size and handle of the physical memory behind an address. None for memory from cudaMalloc."""
    handle, start, size = c_uint64(), c_uint64(), c_size_t()
    if _library().cuMemRetainAllocationHandle(byref(handle), c_void_p(address)):
        return None
    _call("cuMemGetAddressRange_v2", byref(start), byref(size), c_uint64(address))
    return start.value, size.value, handle.value


def release_chunk(handle: int) -> None:
    _call("cuMemRelease", c_uint64(handle))


@contextmanager
def exported(handle: int) -> Iterator[int | None]:
    """A descriptor for a chunk, unless it was made without the right to be shared so."""
    descriptor = c_int()
    if _library().cuMemExportToShareableHandle(byref(descriptor), c_uint64(handle), _POSIX_DESCRIPTOR, c_uint64(0)):
        yield None
        return
    try:
        yield descriptor.value
    finally:
        os.close(descriptor.value)


def open_context(index: int) -> None:
    """Creates the device's primary context, which torch shares."""
    context = c_void_p()
    _call("cuInit", 0)
    _call("cuDevicePrimaryCtxRetain", byref(context), index)
    _call("cuCtxSetCurrent", context)


def close_context(index: int) -> None:
    _call("cuDevicePrimaryCtxRelease_v2", index)


def synchronize() -> None:
    _call("cuCtxSynchronize")


def load_kernel(name: str) -> c_void_p:
    """From the PTX file of that name."""
    module, kernel = c_void_p(), c_void_p()
    _call("cuModuleLoadData", byref(module), Path(__file__).with_name(f"{name}.ptx").read_bytes())
    _call("cuModuleGetFunction", byref(kernel), module, name.encode())
    return kernel


def launch(kernel: c_void_p, grid: tuple[int, int] = (1, 1), threads: int = 1, address: int | None = None) -> None:
    """`address` is its argument, if it has one."""
    arguments = None if address is None else ctypes.pointer(ctypes.pointer(c_uint64(address)))
    _call("cuLaunchKernel", kernel, *grid, 1, threads, 1, 1, 0, _DEFAULT_STREAM, arguments, None)


def map_page(page: int) -> c_uint64:
    """The GPU's address for a page of host memory."""
    address = c_uint64()
    _call("cuMemHostRegister_v2", c_void_p(page), c_size_t(mmap.PAGESIZE), c_uint(_MAP_TO_DEVICE))
    _call("cuMemHostGetDevicePointer_v2", byref(address), c_void_p(page), c_uint(0))
    return address


def unmap_page(page: int) -> None:
    _call("cuMemHostUnregister", c_void_p(page))


def hold_stream(word: c_uint64, ticket: int) -> None:
    """Later work on the default stream waits until `word` reaches `ticket`."""
    _call("cuStreamWaitValue32_v2", _DEFAULT_STREAM, word, c_uint(ticket), _WAIT_UNTIL_AT_LEAST)


def signal(word: c_uint64, ticket: int) -> None:
    """Writes `ticket` to `word` once the default stream's earlier work is done."""
    _call("cuStreamWriteValue32_v2", _DEFAULT_STREAM, word, c_uint(ticket), 0)


def new_event() -> c_void_p:
    event = c_void_p()
    _call("cuEventCreate", byref(event), c_uint(0))
    return event


def record(event: c_void_p) -> None:
    _call("cuEventRecord", event, _DEFAULT_STREAM)


def has_happened(event: c_void_p) -> bool:
    if (status := _library().cuEventQuery(event)) == _NOT_READY:
        return False
    _check("cuEventQuery", status)
    return True


def elapsed_us(start: c_void_p, end: c_void_p) -> float:
    milliseconds = c_float()
    _call("cuEventElapsedTime", byref(milliseconds), start, end)
    return milliseconds.value * 1000
