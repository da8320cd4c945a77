"""The few CUDA driver calls that PyTorch does not offer. All work goes to the default stream."""

import ctypes
import mmap
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from cuda.bindings import driver as cuda

from judge.common.errors import JudgeError

_KERNEL_FAULTS = frozenset({700, 702, 710, 714, 715, 716, 717, 718, 719})
_DESCRIPTOR = cuda.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
_ON_DEVICE = cuda.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
_PERSISTING_BYTES = cuda.CUlimit.CU_LIMIT_PERSISTING_L2_CACHE_SIZE
_STREAM = 0


class KernelFaultError(RuntimeError):
    """A kernel has crashed, and every later call in this process fails with it."""


def _call(function: Callable[..., Any], *arguments: object) -> Any:
    """Returns the call's first result, if it has one, or raises its error."""
    status, *results = function(*arguments)
    _check(function, status)
    return results[0] if results else None


def _check(function: Callable[..., Any], status: Any) -> None:
    if status == cuda.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise MemoryError("the GPU is out of memory")
    if status:
        cause = (cuda.cuGetErrorString(status)[1] or b"unknown error").decode()
        if status in _KERNEL_FAULTS:
            raise KernelFaultError(f"CUDA error: {cause}")
        raise JudgeError(f"{function.__name__}: {cause}")


def is_available() -> bool:
    """Says whether NVIDIA's driver is there and answers."""
    try:
        return not cuda.cuInit(0)[0]
    except (OSError, RuntimeError):
        return False


def create_context(index: int) -> None:
    """Creates the context that torch will use. Unlike torch, it lets other threads run for that quarter of a second."""
    # If it fails, torch fails too, and says why.
    cuda.cuDevicePrimaryCtxRetain(_call(cuda.cuDeviceGet, index))


class Mapping:
    """GPU memory that other processes can map too. It lives as long as this object does."""

    def __init__(self, handle: object, size: int, index: int) -> None:
        try:
            address = int(_call(cuda.cuMemAddressReserve, size, 0, 0, 0))
            _call(cuda.cuMemMap, address, size, 0, handle, 0)
        finally:
            _call(cuda.cuMemRelease, handle)
        weakref.finalize(self, _unmap, address, size)
        access = cuda.CUmemAccessDesc()
        access.location.type, access.location.id = _ON_DEVICE, index
        access.flags = cuda.CUmemAccess_flags.CU_MEM_ACCESS_FLAGS_PROT_READWRITE
        _call(cuda.cuMemSetAccess, address, size, [access], 1)
        self.__cuda_array_interface__ = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}


def _unmap(address: int, size: int) -> None:
    cuda.cuMemUnmap(address, size)
    cuda.cuMemAddressFree(address, size)


def create_shared(size: int, index: int) -> tuple[Mapping, int]:
    """Allocates at least `size` bytes, and gives the descriptor that shares them."""
    properties = cuda.CUmemAllocationProp()
    properties.type = cuda.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
    properties.requestedHandleTypes = _DESCRIPTOR
    properties.location.type, properties.location.id = _ON_DEVICE, index
    least = cuda.CUmemAllocationGranularity_flags.CU_MEM_ALLOC_GRANULARITY_MINIMUM
    granularity = _call(cuda.cuMemGetAllocationGranularity, properties, least)
    size = -(-size // granularity) * granularity
    handle = _call(cuda.cuMemCreate, size, properties, 0)
    descriptor = _call(cuda.cuMemExportToShareableHandle, handle, _DESCRIPTOR, 0)
    return Mapping(handle, size, index), descriptor


def import_shared(descriptor: int, size: int, index: int) -> Mapping:
    return Mapping(_call(cuda.cuMemImportFromShareableHandle, descriptor, _DESCRIPTOR), size, index)


def retain_chunk(address: int) -> tuple[int, int, int] | None:
    """Gives the start, size and handle of the physical memory behind an address. None for memory from cudaMalloc."""
    status, handle = cuda.cuMemRetainAllocationHandle(address)
    if status:
        return None
    status, start, size = cuda.cuMemGetAddressRange(address)
    _check(cuda.cuMemGetAddressRange, status)
    return int(start), size, int(handle)


def release_chunk(handle: int) -> None:
    _call(cuda.cuMemRelease, handle)


@contextmanager
def exported(handle: int) -> Iterator[int | None]:
    """Gives a descriptor for a chunk, unless it was made without the right to be shared so."""
    status, descriptor = cuda.cuMemExportToShareableHandle(handle, _DESCRIPTOR, 0)
    try:
        yield None if status else descriptor
    finally:
        if not status:
            os.close(descriptor)


@contextmanager
def without_persisting_lines() -> Iterator[None]:
    """Lets the work that is queued meanwhile evict all of the L2 cache, with the part set aside for pinned lines.

    A GPU that cannot pin any refuses these calls, which is fine.
    """
    cuda.cuCtxResetPersistingL2Cache()
    if not (set_aside := cuda.cuCtxGetLimit(_PERSISTING_BYTES)[1]):
        yield
        return
    cuda.cuCtxSetLimit(_PERSISTING_BYTES, 0)
    yield
    _call(cuda.cuStreamSynchronize, _STREAM)
    cuda.cuCtxSetLimit(_PERSISTING_BYTES, set_aside)


@cache
def kernel(name: str) -> int:
    """Loads a kernel from the PTX file of that name."""
    module = _call(cuda.cuModuleLoadData, Path(__file__).with_name(f"{name}.ptx").read_bytes())
    return int(_call(cuda.cuModuleGetFunction, module, name.encode()))


def launch(function: int, argument: int, grid: tuple[int, int] = (1, 1), threads: int = 1) -> None:
    """Launches a kernel that takes one 64-bit argument."""
    arguments = (argument,), (ctypes.c_uint64,)
    _call(cuda.cuLaunchKernel, function, *grid, 1, threads, 1, 1, 0, _STREAM, arguments, 0)


def map_page(page: int) -> int:
    """Gives the GPU's address for a page of host memory."""
    _call(cuda.cuMemHostRegister, page, mmap.PAGESIZE, cuda.CU_MEMHOSTREGISTER_DEVICEMAP)
    return int(_call(cuda.cuMemHostGetDevicePointer, page, 0))


def unmap_page(page: int) -> None:
    _call(cuda.cuMemHostUnregister, page)


def hold_stream(word: int, ticket: int) -> None:
    """Makes later work wait until the word at that address reaches `ticket`."""
    _call(cuda.cuStreamWaitValue32, _STREAM, word, ticket, cuda.CUstreamWaitValue_flags.CU_STREAM_WAIT_VALUE_GEQ)


def signal(word: int, ticket: int) -> None:
    """Writes `ticket` to the word at that address once the earlier work is done."""
    _call(cuda.cuStreamWriteValue32, _STREAM, word, ticket, 0)


@cache
def event(name: str) -> object:
    """Gives this process's event of that name."""
    return _call(cuda.cuEventCreate, 0)


def record(event: object) -> None:
    _call(cuda.cuEventRecord, event, _STREAM)


def has_happened(event: object) -> bool:
    (status,) = cuda.cuEventQuery(event)
    if status == cuda.CUresult.CUDA_ERROR_NOT_READY:
        return False
    _check(cuda.cuEventQuery, status)
    return True


def elapsed_us(start: object, end: object) -> float:
    return 1000 * float(_call(cuda.cuEventElapsedTime, start, end))
