"""Gives every runner a CUDA context that launches equally fast.

Contexts are not alike. About half take 0.1 to 0.15 µs longer for every launch, for as long as they
live. That is 2% of a reference with 20 kernels, and an entrant could have it by trying again.
"""

import statistics
from collections.abc import Callable, Sequence

from judge.devices import driver
from judge.devices.gate import Gate
from judge.protocol.messages import ContextTimes

ENOUGH_TO_COMPARE = 6
_MAX_REJECTED = 10
_NARROWEST_MARGIN, _WIDEST_MARGIN = 1.03, 1.05
_LAUNCHES, _REPEATS = 8, 15


def is_fast(context: ContextTimes, seen: Sequence[ContextTimes]) -> bool:
    """The line runs between the two kinds, since cards differ in how far apart those are."""
    if len(seen) < ENOUGH_TO_COMPARE:
        return False
    launches_us = sorted(each.launch_us for each in seen)
    # A low rank, since a run of slow contexts must not become the standard.
    fast_us, slow_us = launches_us[len(seen) // 16], launches_us[3 * len(seen) // 4]
    between_us = max((fast_us + slow_us) / 2, _NARROWEST_MARGIN * fast_us)
    return context.launch_us <= min(between_us, _WIDEST_MARGIN * fast_us)


def span_overhead_us(seen: Sequence[ContextTimes]) -> float:
    """What a span between two events holds besides its work: the events, and the wait for the first kernel to start.

    That wait is half of an empty launch, and CUPTI counts the other half as the kernel's. Both figures are over the
    fast contexts, because one context's own vary, and the times that it takes do not vary with them.
    """
    fast = [each for each in seen if is_fast(each, seen)]
    event_us = _middle([each.event_us for each in fast])
    return event_us + (_middle([each.launch_us for each in fast]) - event_us / _LAUNCHES) / 2


def choose(
    measure_new: Callable[[], ContextTimes], discard: Callable[[], None], seen: Sequence[ContextTimes]
) -> tuple[ContextTimes, ...]:
    """Keeps the first fast context, or the last one tried. Returns all that it measured."""
    tries = _MAX_REJECTED + max(1, ENOUGH_TO_COMPARE - len(seen))
    measured = [measure_new()]
    while len(measured) < tries and not is_fast(measured[-1], [*seen, *measured]):
        discard()
        measured.append(measure_new())
    return tuple(measured)


def open_fast_context(index: int, seen: Sequence[ContextTimes], any_will_do: bool) -> tuple[ContextTimes, ...]:
    """Call it before torch uses the GPU, which then finds this context in place."""
    if any_will_do and len(seen) >= ENOUGH_TO_COMPARE:
        return ()

    def measure_new() -> ContextTimes:
        driver.open_context(index)
        return _measure()

    return choose(measure_new, lambda: driver.close_context(index), seen)


def _measure() -> ContextTimes:
    gate, kernel = Gate(), driver.load_kernel("empty")
    address, (before, start, end) = driver.map_page(gate.address), (driver.new_event() for _ in range(3))
    driver.launch(kernel)
    driver.synchronize()
    spans, gaps = [], []
    for ticket in gate.issue(_REPEATS):
        driver.hold_stream(address, ticket)
        driver.launch(kernel)
        driver.record(before)
        driver.record(start)
        for _ in range(_LAUNCHES):
            driver.launch(kernel)
        driver.record(end)
        gate.open(ticket)
        driver.synchronize()
        spans.append(driver.elapsed_us(start, end))
        gaps.append(driver.elapsed_us(before, start))
    driver.unmap_page(gate.address)
    gate.close()
    return ContextTimes(statistics.median(spans) / _LAUNCHES, _middle(gaps))


def _middle(figures: Sequence[float]) -> float:
    """The mean of their middle half, which is finer than a tick of the clock."""
    aside = len(figures) // 4
    return statistics.fmean(sorted(figures)[aside : len(figures) - aside])
