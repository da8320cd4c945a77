"""The ordinary way to judge: stock `load_inline`, five checks and 100 timed calls, in one process.

Usage: python -m benchmarks.baseline REFERENCE ENTRY. It names each stage on standard error as it begins.
"""

import statistics
import sys
from pathlib import Path

CHECKS, TIMED_CALLS = 5, 100


def main() -> None:
    print("Starting", file=sys.stderr, flush=True)
    import torch

    from benchmarks.stock import load

    print("Building", file=sys.stderr, flush=True)
    problem, reference, model = load(Path(sys.argv[1]), Path(sys.argv[2]))
    print("Checking", file=sys.stderr, flush=True)
    with torch.no_grad():
        for _ in range(CHECKS):
            inputs = [item.cuda() if isinstance(item, torch.Tensor) else item for item in problem.get_inputs()]
            torch.testing.assert_close(model(*inputs), reference(*inputs), rtol=1e-2, atol=1e-2)
        print("Timing", file=sys.stderr, flush=True)
        times = []
        for _ in range(TIMED_CALLS):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            model(*inputs)
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end))
    print(statistics.median(times))


if __name__ == "__main__":
    main()
