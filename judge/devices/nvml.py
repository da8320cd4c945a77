"""Reads the GPU's condition through NVIDIA's management library. It changes nothing."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_uint, c_ulonglong, c_void_p
from functools import cache

from judge.results.result import MAY_BE_HIGH

_INSUFFICIENT_SIZE = 7
_MOST_PROCESSES = 256
_UNKNOWN = 2**64 - 1
_THROTTLE_REASONS = {
    0x04: "its power cap",
    0x08: "a hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "its power supply",
}


class _Process(ctypes.Structure):
    _fields_ = (("id", c_uint), ("memory", c_ulonglong), ("instances", c_uint * 2))


@cache
def _library() -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None
    return None if library.nvmlInit_v2() else library


def gpu_names() -> list[str]:
    """Every GPU that the driver knows, whether or not PyTorch can use it."""
    library, count = _library(), c_uint()
    if library is None or library.nvmlDeviceGetCount_v2(byref(count)):
        return []
    names = []
    for index in range(count.value):
        handle, name = c_void_p(), ctypes.create_string_buffer(96)
        if not library.nvmlDeviceGetHandleByIndex_v2(index, byref(handle)):
            library.nvmlDeviceGetName(handle, name, len(name))
            names.append(name.value.decode())
    return names


@cache
def _handle(uuid: str) -> c_void_p | None:
    library, handle = _library(), c_void_p()
    return None if library is None or library.nvmlDeviceGetHandleByUUID(uuid.encode(), byref(handle)) else handle


def memory_held_by(uuid: str, processes: Sequence[int]) -> int:
    """Zero in a container whose process ids the driver does not know."""
    library, handle, count, found = _library(), _handle(uuid), c_uint(_MOST_PROCESSES), (_Process * _MOST_PROCESSES)()
    if not (library and handle) or library.nvmlDeviceGetComputeRunningProcesses_v3(handle, byref(count), found):
        return 0
    return sum(each.memory for each in found[: count.value] if each.id in processes and each.memory != _UNKNOWN)


def disturbances(uuid: str, own_processes: int) -> list[str]:
    library, handle = _library(), _handle(uuid)
    if not (library and handle):
        return []
    found = []
    reasons = c_ulonglong()
    if not library.nvmlDeviceGetCurrentClocksThrottleReasons(handle, byref(reasons)):
        causes = {cause for bit, cause in _THROTTLE_REASONS.items() if reasons.value & bit}
        found += [f"The GPU was throttled by {cause}, so {MAY_BE_HIGH}" for cause in sorted(causes)]
    if has_other_users(uuid, own_processes):
        found.append(f"Other processes had the GPU open. If they used it, {MAY_BE_HIGH}")
    return found


def has_other_users(uuid: str, own_processes: int) -> bool:
    """Inside a container the process ids are the host's, so only their number says anything."""
    library, handle, count = _library(), _handle(uuid), c_uint()
    if not (library and handle):
        return False
    status = library.nvmlDeviceGetComputeRunningProcesses_v3(handle, byref(count), None)
    return bool(status == _INSUFFICIENT_SIZE and count.value > own_processes)
