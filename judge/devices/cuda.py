"""An NVIDIA GPU as a device, with what its driver, CUPTI and NVML add to torch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch

from judge.common.errors import JudgeError
from judge.devices import driver, nvml
from judge.devices.accelerator import GatedAccelerator, SpanTimer, Turns
from judge.devices.base import KernelWatch
from judge.devices.exported_memory import Exporter, use_exportable_memory
from judge.devices.gate import DONE_OFFSET, Gate
from judge.devices.launch_watch import LaunchWatch
from judge.devices.portable import PortableGpu
from judge.devices.spans import DELAY_KERNEL, CudaSpanTimer
from judge.devices.turns import CudaTurns


class CudaMemory:
    is_on_host = False
    chunk = 2**25

    def __init__(self, index: int) -> None:
        self._index = index
        self._device = torch.device("cuda", index)

    def allocate(self, size: int) -> tuple[torch.Tensor, int]:
        mapping, descriptor = driver.create_shared(size, self._index)
        return torch.as_tensor(mapping, device=self._device), descriptor

    def attach(self, descriptor: int, size: int) -> torch.Tensor:
        return torch.as_tensor(driver.import_shared(descriptor, size, self._index), device=self._device)

    def free(self) -> int:
        return torch.cuda.mem_get_info(self._index)[0]


class Gpu(PortableGpu, GatedAccelerator):
    is_portable = False

    def __init__(self, index: int) -> None:
        super().__init__(index)
        self.runner_environment = {"CUDA_VISIBLE_DEVICES": self.identity}
        self.shared_memory = CudaMemory(index)
        self._exporter = Exporter()
        self._can_share: bool | None = None

    def start(self) -> None:
        driver.create_context(self._index)
        super().start()

    def start_runner(self, gate: Gate) -> bool:
        self.start()
        exports_memory = use_exportable_memory(self.torch_device)
        # Without a limit, a request that can never be met is mapped piece by piece until the GPU is full.
        torch.cuda.set_per_process_memory_fraction(0.999)
        try:
            self._gate = driver.map_page(gate.address)
        except JudgeError:
            exports_memory = False  # Without the gate, the referee has no use for the export.
        # The first use of a kernel loads it, which is better done before there is an entry to wait for.
        driver.launch(driver.kernel(DELAY_KERNEL), argument=0)
        self.flush_cache()
        torch.empty(1, dtype=torch.uint8, device=self.torch_device).fill_(0)
        self.synchronize()
        return exports_memory

    def can_share_memory(self) -> bool:
        if self._can_share is None:
            try:
                os.close(self.shared_memory.allocate(1)[1])
                self._can_share = True
            except JudgeError:
                self._can_share = False
            except MemoryError:
                return True  # The run finds out that the GPU is full.
        return self._can_share

    def release_cached_memory(self) -> None:
        self._exporter.recall()
        super().release_cached_memory()

    def flush_cache(self) -> None:
        with driver.without_persisting_lines():
            self._fill_cache()

    @contextmanager
    def span_timer(self) -> Iterator[SpanTimer]:
        log = self._launch_watch.log
        with log.recording():
            yield CudaSpanTimer(self, log)

    def turns(self, gate: Gate) -> Turns:
        return CudaTurns(self, gate, self._fill_cache)

    def wait_at_gate(self, ticket: int) -> None:
        driver.hold_stream(self._gate, ticket)

    def signal_done(self, ticket: int) -> None:
        driver.signal(self._gate + DONE_OFFSET, ticket)

    def export(self, address: int, size: int) -> Iterator[tuple[int, int, int]]:
        return self._exporter.new_chunks(address, size)

    def kernel_watch(self, scratch: Path) -> KernelWatch:
        self._launch_watch = LaunchWatch()
        return self._launch_watch

    def why_exclusive(self) -> str | None:
        return nvml.why_exclusive(self.identity)

    def memory_held_by(self, processes: Sequence[int]) -> int:
        return nvml.memory_held_by(self.identity, processes)

    def has_other_users(self, own_processes: int) -> bool:
        return nvml.has_other_users(self.identity, own_processes)

    def disturbances(self, own_processes: int) -> list[str]:
        return nvml.disturbances(self.identity, own_processes)
