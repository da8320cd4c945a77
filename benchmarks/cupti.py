"""Prints an entry's kernel time in µs as CUPTI sees it, with a cold cache and fresh inputs.

Usage: python -m benchmarks.cupti REFERENCE ENTRY. It builds, prints `built`, and measures once it reads a line.
"""

import statistics
import sys
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity, profile

from benchmarks.stock import load
from judge.devices.cuda import Gpu

CALLS = 100
MARKER = "spin_kernel"


def main() -> None:
    reference, _, model = load(Path(sys.argv[1]), Path(sys.argv[2]))
    gpu = Gpu(0)
    print("built", flush=True)
    sys.stdin.readline()
    with torch.no_grad(), profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(CALLS):
            with torch.device("cuda"):
                inputs = reference.get_inputs()
            gpu.flush_cache()
            torch.cuda._sleep(1)
            model(*inputs)
            torch.cuda._sleep(1)
            torch.cuda.synchronize()
    kernels = [event for event in profiler.events() if event.device_type.name == "CUDA"]
    spans = [0.0]
    for kernel in sorted(kernels, key=lambda event: event.time_range.start):
        if MARKER in kernel.name:
            spans.append(0.0)
        else:
            spans[-1] += kernel.time_range.elapsed_us()
    if len(spans) != 2 * CALLS + 1:
        sys.exit("The profiler lost some of the marker kernels.")
    print(statistics.median(spans[1::2]))


if __name__ == "__main__":
    main()
