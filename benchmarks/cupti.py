"""Prints an entry's span in µs as CUPTI sees it in a plain process, with a cold cache and fresh values.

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
HEAD_START_CYCLES = 2_000_000
"""About a millisecond, in which Python queues the launches."""
MARKER = "spin_kernel"


def main() -> None:
    reference, original, model = load(Path(sys.argv[1]), Path(sys.argv[2]))
    # Tensor cores are faster on the zeros of weights that were never set.
    model.load_state_dict(original.state_dict(), strict=False)
    gpu = Gpu(0)
    with torch.device("cuda"):
        inputs = reference.get_inputs()
    torch.cuda.synchronize()
    with torch.no_grad():
        model(*inputs)
    print("built", flush=True)
    sys.stdin.readline()
    with torch.no_grad(), profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(CALLS):
            with torch.device("cuda"):
                for old, new in zip(inputs, reference.get_inputs(), strict=True):
                    if isinstance(old, torch.Tensor):
                        old.copy_(new)
            torch.cuda.synchronize()
            gpu.flush_cache()
            torch.cuda._sleep(HEAD_START_CYCLES)
            model(*inputs)
            torch.cuda._sleep(1)
            torch.cuda.synchronize()
    activities = [event for event in profiler.events() if event.device_type.name == "CUDA"]
    groups: list[list[tuple[float, float]]] = [[]]
    for activity in sorted(activities, key=lambda event: event.time_range.start):
        if MARKER in activity.name:
            groups.append([])
        else:
            groups[-1].append((activity.time_range.start, activity.time_range.end))
    if len(groups) != 2 * CALLS + 1:
        sys.exit("The profiler lost some of the marker kernels.")
    print(statistics.median(max(end for _, end in call) - call[0][0] for call in groups[1::2]))


if __name__ == "__main__":
    main()
