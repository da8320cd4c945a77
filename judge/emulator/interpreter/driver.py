"""What Triton's runtime sees of the emulated GPU: a driver, a compiler, and tuning that times nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from ctypes import CDLL
from functools import partial
from typing import Any

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler.errors import CompileTimeAssertionFailure

from judge.emulator.interpreter import floats, language, libdevice, memory, reductions
from judge.emulator.interpreter.kernel import Kernel
from judge.emulator.limits import Imitation

_all_configs = triton.runtime.Autotuner.prune_configs


def install(runtime: CDLL) -> None:
    for part in (language, floats, libdevice, reductions):
        part.install()
    memory.install(runtime)  # Last, so that it checks the accesses of the others too.
    triton.knobs.runtime.interpret = False
    triton.knobs.language.default_fp_fusion = True  # Left unset, it puts a warning in every entry's log.
    triton.runtime.driver.set_active(Driver())
    triton.compile = triton.compiler.compile = partial(Kernel, runtime)
    triton.runtime.Autotuner.prune_configs = _first_usable_config
    triton.testing.do_bench = benchmark


def _first_usable_config(tuner: Any, keywords: dict[str, Any]) -> list[Any]:
    """Narrows an autotuner's choice to one configuration. As on a GPU, one that fails a static_assert is skipped."""
    configs = list(_all_configs(tuner, keywords))
    for config in configs:
        given = keywords | config.all_kwargs()
        if config.pre_hook:
            config.pre_hook(tuner.nargs | given)
        with suppress(CompileTimeAssertionFailure):
            tuner.fn.run(*tuner.nargs.values(), **given | {"warmup": True})
            return [config]
    return configs[:1]


def benchmark(
    fn: Callable[[], object], *args: object, quantiles: Sequence[float] | None = None, **kwargs: object
) -> float | list[float]:
    """Replaces do_bench. Everything takes 1 ms, as between two of the emulated GPU's events."""
    fn()
    return [1.0] * len(quantiles) if quantiles and len(quantiles) > 1 else 1.0


class _Utilities(Imitation):
    title = "Triton's driver"

    def get_device_properties(self, device: int) -> dict[str, int]:
        gpu: Any = torch.cuda.get_device_properties(device)
        return {
            "max_shared_mem": gpu.shared_memory_per_block_optin,
            "max_num_regs": gpu.regs_per_multiprocessor,
            "multiprocessor_count": gpu.multi_processor_count,
            "warpSize": gpu.warp_size,
            "sm_clock_rate": gpu.clock_rate,
            "mem_clock_rate": 2619000,
            "mem_bus_width": 5120,
        }


class Driver(Imitation):
    title = "Triton's driver"
    utils = _Utilities()

    def __init__(self) -> None:
        self.get_current_device = torch.cuda.current_device
        self.set_current_device = torch.cuda.set_device
        self.get_device_capability = torch.cuda.get_device_capability
        self.get_current_stream = lambda device=None: 0
        self.get_active_torch_device = lambda: torch.device("cuda", 0)
        self.get_device_interface = lambda: torch.cuda
        self.get_benchmarker = lambda: benchmark

    def get_current_target(self) -> Any:
        gpu = torch.cuda.get_device_properties(0)
        return GPUTarget("cuda", 10 * gpu.major + gpu.minor, gpu.warp_size)
