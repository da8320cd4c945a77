"""Measures a call's span on an NVIDIA GPU, from its first activity to its last."""

import time
from collections.abc import Sequence
from statistics import fmean

from judge.devices import driver
from judge.devices.accelerator import TICK_US
from judge.devices.activities import Activity, ActivityLog
from judge.devices.base import Device
from judge.protocol.messages import Span

DELAY_KERNEL = "judge_delay"
_OVERLAP_NS = 5000
"""A kernel that waits for the one before it may still be recorded as starting just before that one's end."""
_UNRECORDED_US = 15.0
"""More than it takes to start a graph, or to hand over between streams."""


class CudaSpanTimer:
    def __init__(self, gpu: Device, log: ActivityLog) -> None:
        self._gpu = gpu
        self._log = log
        self._start, self._end = driver.event("span start"), driver.event("span end")
        self._started_s = 0.0

    def start(self, head_start_us: float) -> None:
        self._gpu.flush_cache()
        self._gpu.synchronize()
        self._log.take()
        driver.launch(driver.kernel(DELAY_KERNEL), argument=round(1000 * head_start_us))
        driver.record(self._start)
        self._started_s = time.perf_counter()

    def stop(self) -> Span:
        host_us = 1e6 * (time.perf_counter() - self._started_s)
        driver.record(self._end)
        was_queued = not driver.has_happened(self._start)
        self._gpu.synchronize()
        events_us = max(driver.elapsed_us(self._start, self._end), TICK_US)
        return span_of(self._log.take(), host_us, events_us, was_queued)


def span_of(activities: Sequence[Activity], host_us: float, events_us: float, was_queued: bool) -> Span:
    """Works a call's span out from its activities, which include the delay before it. Else the events count.

    `was_queued`: the call returned during the delay.
    """
    delays = [each for each in activities if each.kernel == DELAY_KERNEL.encode()]
    own = sorted((each for each in activities if each not in delays), key=lambda each: each.start_ns)
    by_events = Span(events_us, host_us, events_us, by_events=True)
    # CUPTI gives a time of zero where it has lost one.
    if len(delays) != 1 or not own or not all(each.start_ns and each.end_ns for each in activities):
        return by_events
    gaps_us, end_ns = [], own[0].end_ns
    for each in own[1:]:
        gaps_us.append(max(each.start_ns - end_ns, 0) / 1000)
        end_ns = max(end_ns, each.end_ns)
    time_us = max((end_ns - own[0].start_ns) / 1000, TICK_US)
    # The events of a call that was queued whole hold no host work, so they show work that has no record, such as the
    # turns of a loop inside a graph.
    if was_queued and events_us > time_us + _UNRECORDED_US:
        return by_events
    return Span(
        time_us,
        host_us,
        events_us,
        mean_gap_us=fmean(gaps_us or [0.0]),
        longest_gap_us=max(gaps_us, default=0.0),
        started_early=own[0].start_ns < delays[0].end_ns - _OVERLAP_NS,
    )
