"""An NVIDIA GPU as a device."""

import ctypes
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import torch

from judge.devices import driver, nvml
from judge.devices.base import Device, LaunchError, Stopwatch
from judge.devices.gate import Gate
from judge.protocol.messages import Timing
from judge.results.result import DeviceInfo

_MEMORY_ALLOCATION_ERROR = 2
_NOT_READY = 600


class Gpu(Device):
    def __init__(self, index: int) -> None:
        properties = torch.cuda.get_device_properties(index)
        self.torch_device = torch.device("cuda", index)
        self.info = DeviceInfo("cuda", properties.name)
        self.identity = f"{'MIG' if ' MIG ' in properties.name else 'GPU'}-{properties.uuid}"
        self.timing = Timing.GATED
        self.architecture = f"{properties.major}.{properties.minor}"
        self.runner_environment = {"CUDA_VISIBLE_DEVICES": self.identity}
        self.chunk = 2**25
        self.batch_bytes = 2**31
        self.precision = 0.001
        self._index = index
        self._l2_bytes: int = properties.L2_cache_size
        self._runtimes: list[ctypes.CDLL] = []
        self._events: list[ctypes.c_void_p] = []

    def start(self) -> None:
        torch.cuda.set_device(self._index)
        torch.cuda.synchronize()  # Creates the context that the driver calls need.
        self._default_stream = torch.cuda.default_stream()

    def allocate(self, size: int) -> tuple[torch.Tensor, int]:
        mapping, descriptor = driver.create_shared(size, self._index)
        return torch.as_tensor(mapping, device=self.torch_device), descriptor

    def attach(self, descriptor: int, size: int) -> torch.Tensor:
        return torch.as_tensor(driver.import_shared(descriptor, size, self._index), device=self.torch_device)

    def free_memory(self) -> int:
        return torch.cuda.mem_get_info(self._index)[0]

    def peak_memory(self) -> int:
        return torch.cuda.max_memory_allocated(self._index)

    def release_cached_memory(self) -> None:
        torch.cuda.empty_cache()

    def synchronize(self) -> None:
        torch.cuda.synchronize(self._index)

    @cached_property
    def _flush_buffer(self) -> torch.Tensor:
        return torch.ones(2 * self._l2_bytes // 4, dtype=torch.float32, device=self.torch_device)

    def flush_cache(self) -> None:
        # Flush by reading: dirty lines would be written back during the timed call.
        self._flush_buffer.sum()

    def after_foreign_code(self, new_libraries: bool) -> None:
        torch.cuda.set_stream(self._default_stream)
        if new_libraries:
            self._runtimes = _loaded_runtimes()
        for runtime in self._runtimes:
            if (status := runtime.cudaGetLastError()) not in (0, _NOT_READY):
                cause = runtime.cudaGetErrorString(status).decode()
                message = f"a kernel launch or CUDA call failed, and its error was never checked: {cause}"
                raise LaunchError(message, out_of_memory=status == _MEMORY_ALLOCATION_ERROR)

    def random_state(self) -> bytes:
        return bytes(torch.get_rng_state().tolist() + torch.cuda.get_rng_state().tolist())

    def stopwatch(self, timing: Timing, gate: Gate, ticket: int, tell: Callable[[bool], None]) -> Stopwatch:
        if timing is Timing.GATED:
            driver.hold_stream(gate.address, ticket)
        return _EventWatch(self._events, wait_for_idle=timing is Timing.UNGATED)

    def disturbances(self, own_processes: int) -> list[str]:
        return nvml.disturbances(self.identity, own_processes)


class _EventWatch:
    def __init__(self, events: list[ctypes.c_void_p], wait_for_idle: bool) -> None:
        self._events = events
        self._used = 0
        self._wait_for_idle = wait_for_idle

    def start(self) -> None:
        if self._used == len(self._events):
            self._events += [driver.new_event(), driver.new_event()]
        if self._wait_for_idle:
            # Otherwise the cache flush would hide the start of the host's work.
            torch.cuda.synchronize()
        driver.record(self._events[self._used])

    def stop(self) -> None:
        driver.record(self._events[self._used + 1])
        self._used += 2

    def read_us(self) -> tuple[float, ...]:
        return tuple(driver.elapsed_us(*self._events[first : first + 2]) for first in range(0, self._used, 2))


def _loaded_runtimes() -> list[ctypes.CDLL]:
    """Each copy of the CUDA runtime has its own last error, and an extension may bring a second copy."""
    maps = Path("/proc/self/maps").read_text(errors="surrogateescape")
    paths = {line[line.index("/") :] for line in maps.splitlines() if re.search(r"/libcudart[^/]*\.so[.\d]*$", line)}
    runtimes = [ctypes.CDLL(path) for path in paths]
    for runtime in runtimes:
        runtime.cudaGetErrorString.restype = ctypes.c_char_p
    return runtimes
