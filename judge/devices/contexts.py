"""Gives every runner a CUDA context that launches equally fast.

Contexts are not alike. On an H100 about half take 0.15 µs longer for every launch, for as long as they
live. That is 2% of a reference with 20 kernels, and an entrant could have it by trying again.
"""

import statistics
from collections.abc import Callable, Sequence

from judge.devices import driver
from judge.devices.gate import Gate

ENOUGH_TO_COMPARE = 6
_MAX_REJECTED = 10
_MARGIN = 1.05
_LAUNCHES, _REPEATS = 8, 15


def is_fast(launch_us: float, seen: Sequence[float]) -> bool:
    # A low rank, since a run of slow contexts must not become the standard.
    return len(seen) >= ENOUGH_TO_COMPARE and launch_us <= _MARGIN * sorted(seen)[len(seen) // 16]


def choose(measure_new: Callable[[], float], discard: Callable[[], None], seen: Sequence[float]) -> tuple[float, ...]:
    """Keeps the first fast context, or the last one tried. Returns all that it measured."""
    tries = _MAX_REJECTED + max(1, ENOUGH_TO_COMPARE - len(seen))
    measured = [measure_new()]
    while len(measured) < tries and not is_fast(measured[-1], [*seen, *measured]):
        discard()
        measured.append(measure_new())
    return tuple(measured)


def open_fast_context(index: int, seen: Sequence[float]) -> tuple[float, ...]:
    """Call it before torch uses the GPU, which then finds this context in place."""

    def measure_new() -> float:
        driver.open_context(index)
        return _launch_us()

    return choose(measure_new, lambda: driver.close_context(index), seen)


def _launch_us() -> float:
    gate, kernel = Gate(), driver.load_kernel("empty")
    address, start, end = driver.map_page(gate.address), driver.new_event(), driver.new_event()
    driver.launch(kernel)
    driver.synchronize()
    spans = []
    for ticket in gate.issue(_REPEATS):
        driver.hold_stream(address, ticket)
        driver.launch(kernel)
        driver.record(start)
        for _ in range(_LAUNCHES):
            driver.launch(kernel)
        driver.record(end)
        gate.open(ticket)
        driver.synchronize()
        spans.append(driver.elapsed_us(start, end))
    driver.unmap_page(gate.address)
    gate.close()
    return statistics.median(spans) / _LAUNCHES
