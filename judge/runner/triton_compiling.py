"""Has Triton compile each kernel that is launched, in all its configurations, and run none."""

import time
from contextlib import suppress
from typing import Any

import triton
from triton.backends.nvidia import driver as nvidia

from judge.emulator.interpreter.driver import Driver, benchmark


def compile_only(deadline: float) -> None:
    """Patches Triton for good. A launch after `deadline`, by `time.monotonic`, raises TimeoutError."""
    launch = triton.JITFunction.run

    def compile_kernel(function: Any, *args: Any, **kwargs: Any) -> object:
        if time.monotonic() > deadline:
            raise TimeoutError
        kernel = launch(function, *args, **kwargs | {"warmup": True})
        # Both call the C compiler. They need NVIDIA's driver library, but no GPU.
        with suppress(Exception):
            nvidia.CudaUtils()
            nvidia.CudaLauncher(kernel.src, kernel.metadata)
        return kernel

    triton.JITFunction.run = compile_kernel
    triton.runtime.driver.set_active(Driver())
    triton.testing.do_bench = benchmark
    # These times are made up. On the disk, they would decide the real run's configuration.
    triton.runtime.Autotuner.check_disk_cache = lambda tuner, key, configs, tune: tune()
