"""Any GPU behind `torch.cuda` as a device. It needs nothing but torch, and shares tensors through host memory."""

import ctypes
import os
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

import torch

from judge.devices.accelerator import Accelerator, SpanTimer
from judge.devices.base import KernelWatch, LaunchError
from judge.devices.event_timer import EventTimer
from judge.devices.gate import Gate
from judge.devices.host import loaded_libraries
from judge.devices.operator_watch import OperatorWatch
from judge.devices.torch_version import is_for_nvidia
from judge.results.result import DeviceInfo

_MEMORY_ALLOCATION_ERROR = 2
_NOT_READY = 600
_FLUSH_PASSES = 3
_VENDORS_VARIABLES = ("HIP_VISIBLE_DEVICES", "MACA_VISIBLE_DEVICES")


class PortableGpu(Accelerator):
    is_portable = True

    def __init__(self, index: int, note: str | None = None) -> None:
        properties = torch.cuda.get_device_properties(index)
        self.torch_device = torch.device("cuda", index)
        self.info = DeviceInfo("cuda", properties.name)
        self.identity = f"{'MIG' if ' MIG ' in properties.name else 'GPU'}-{properties.uuid}"
        self.architecture = f"{properties.major}.{properties.minor}"
        self.runner_environment = _showing_only(index)
        self.batch_bytes = 2**31
        # Each takes about 0.6 GiB.
        self.spare_runners = min(4, 1 + properties.total_memory // (16 * 2**30))
        self.precision = 0.003
        self.opens_slowly = True
        self.cache_bytes = properties.L2_cache_size
        self.note = note
        self._index = index
        self._runtimes: list[ctypes.CDLL] = []

    def start(self) -> None:
        torch.cuda.set_device(self._index)
        torch.cuda.synchronize()  # Creates the context.
        self._default_stream = torch.cuda.default_stream()

    def start_runner(self, gate: Gate) -> bool:
        self.start()
        self.flush_cache()
        self.synchronize()
        return False

    def free_memory(self) -> int:
        return torch.cuda.mem_get_info(self._index)[0]

    def peak_memory(self) -> int:
        return torch.cuda.max_memory_allocated(self._index)

    def forget_peak_memory(self) -> None:
        torch.cuda.reset_peak_memory_stats(self._index)

    def release_cached_memory(self) -> None:
        torch.cuda.empty_cache()

    def synchronize(self) -> None:
        torch.cuda.synchronize(self._index)

    @cached_property
    def _flush_buffer(self) -> torch.Tensor:
        return torch.ones(2 * self.cache_bytes // 4, dtype=torch.float32, device=self.torch_device)

    def flush_cache(self) -> None:
        self._fill_cache()

    def _fill_cache(self) -> None:
        # Flush by reading: dirty lines would be written back during the timed call.
        for _ in range(_FLUSH_PASSES):
            self._flush_buffer.sum()

    def after_foreign_code(self, new_libraries: bool) -> None:
        torch.cuda.set_stream(self._default_stream)
        if new_libraries:
            self._runtimes = _loaded_runtimes()
        for runtime in self._runtimes:
            if (status := runtime.cudaGetLastError()) not in (0, _NOT_READY):
                cause = runtime.cudaGetErrorString(status).decode()
                raise LaunchError.unchecked(cause, out_of_memory=status == _MEMORY_ALLOCATION_ERROR)

    def random_state(self) -> bytes:
        return bytes(torch.get_rng_state().tolist() + torch.cuda.get_rng_state().tolist())

    def span_timer(self) -> AbstractContextManager[SpanTimer]:
        return nullcontext(EventTimer(self))

    def kernel_watch(self, scratch: Path) -> KernelWatch:
        return OperatorWatch()

    def disturbances(self, own_processes: int) -> list[str]:
        return []


def _showing_only(index: int) -> dict[str, str]:
    """Narrows the caller's choice of GPUs to one. A vendor's own variable comes before CUDA's."""
    names = [*(() if is_for_nvidia() else _VENDORS_VARIABLES), "CUDA_VISIBLE_DEVICES"]
    chosen = [name for name in names if os.environ.get(name)]
    device = os.environ[chosen[0]].split(",")[index].strip() if chosen else str(index)
    return dict.fromkeys([*chosen, "CUDA_VISIBLE_DEVICES"], device)


def _loaded_runtimes() -> list[ctypes.CDLL]:
    """Finds each copy of the CUDA runtime. Each has its own last error, and an extension may bring a second."""
    runtimes = [ctypes.CDLL(path) for path in loaded_libraries("libcudart")]
    for runtime in runtimes:
        runtime.cudaGetErrorString.restype = ctypes.c_char_p
    return runtimes
