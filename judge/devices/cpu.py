"""The CPU as a device."""

import ctypes
import os
from functools import cache, cached_property
from pathlib import Path

import torch

from judge.devices.base import Device, KernelWatch
from judge.devices.code_watch import CodeWatch
from judge.devices.gate import Gate
from judge.devices.host import available_memory, proc_size, processor_name
from judge.results.result import MAY_BE_HIGH, DeviceInfo

_FLUSH_BYTES = 64 * 2**20
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class Cpu(Device):
    def __init__(self, note: str | None = None) -> None:
        self.note = note
        self.torch_device = torch.device("cpu")
        self.info = DeviceInfo("cpu", processor_name())
        self.identity = "cpu"
        self.architecture = None
        self.runner_environment = {"CUDA_VISIBLE_DEVICES": ""}
        self.batch_bytes = 2**27
        self.spare_runners = 1
        self.precision = 0.02
        self._libc = ctypes.CDLL(None)
        self._memory_at_start = _own_memory("VmRSS")

    def start(self) -> None:
        # Keep freed memory, as the GPU's allocator does. Otherwise page faults make up most of a time.
        if hasattr(self._libc, "mallopt"):
            self._libc.mallopt(_M_MMAP_MAX, 0)
            self._libc.mallopt(_M_TRIM_THRESHOLD, 2**30)

    def start_runner(self, gate: Gate) -> bool:
        self.start()
        return False

    def free_memory(self) -> int:
        return available_memory()

    def peak_memory(self) -> int:
        return max(0, _own_memory("VmHWM") - _own_memory("RssShmem") - self._memory_at_start)

    def release_cached_memory(self) -> None:
        if hasattr(self._libc, "malloc_trim"):
            self._libc.malloc_trim(0)

    def synchronize(self) -> None:
        """Does nothing, since work on the CPU is done when its call returns."""

    @cached_property
    def _flush_buffer(self) -> torch.Tensor:
        return torch.ones(_FLUSH_BYTES // 4, dtype=torch.float32)

    def flush_cache(self) -> None:
        self._flush_buffer.sum()

    def after_foreign_code(self, new_libraries: bool) -> None:
        """Does nothing, since the CPU has no streams, and no errors that wait to be read."""

    def random_state(self) -> bytes:
        return bytes(torch.get_rng_state().tolist())

    def kernel_watch(self, scratch: Path) -> KernelWatch:
        return CodeWatch(scratch)

    def disturbances(self, own_processes: int) -> list[str]:
        busy = os.getloadavg()[0] > 1.5 * (os.cpu_count() or 1)
        return [f"The machine was busy with other work, so {MAY_BE_HIGH}"] if busy else []


def flush_cache_alone() -> None:
    """Flushes the cache on one thread. Those of torch would go on spinning during the timed call."""
    _ones().find(0)


@cache
def _ones() -> bytes:
    return b"\1" * _FLUSH_BYTES


def _own_memory(field: str) -> int:
    return proc_size(Path("/proc/self/status").read_text(), field) or 0
