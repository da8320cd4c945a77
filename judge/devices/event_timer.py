"""Times a call between two of torch's events."""

import time

import torch

from judge.devices.accelerator import TICK_US
from judge.devices.base import Device
from judge.protocol.messages import Span

_MOST_CYCLES_IN_A_US = 3000


class EventTimer:
    def __init__(self, gpu: Device) -> None:
        self._gpu = gpu
        self._stream = torch.cuda.default_stream()
        self._start, self._end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self._has_head_start = False
        self._started_us = self._round_trip_us = 0.0

    def start(self, head_start_us: float) -> None:
        self._has_head_start = head_start_us > 0
        self._gpu.flush_cache()
        self._gpu.synchronize()
        if self._has_head_start:
            torch.cuda._sleep(round(head_start_us * _MOST_CYCLES_IN_A_US))
        else:
            self._round_trip_us = self._wait_us()
        self._stream.record_event(self._start)
        self._started_us = _now_us()

    def stop(self) -> Span:
        host_us = _now_us() - self._started_us
        wait_us = self._wait_us()
        events_us = max(1000 * self._start.elapsed_time(self._end), TICK_US)
        if self._has_head_start:
            return Span(events_us, host_us, events_us, by_events=True)
        # The events miss work on other streams, and the host's wait does not.
        tail_us = max(wait_us - self._round_trip_us, 0.0)
        return Span(max(events_us, host_us + tail_us), host_us, events_us, by_events=True, tail_us=tail_us)

    def _wait_us(self) -> float:
        """Records the end event, and times the wait until the whole GPU is idle."""
        began_us = _now_us()
        self._stream.record_event(self._end)
        self._gpu.synchronize()
        return _now_us() - began_us


def _now_us() -> float:
    return 1e6 * time.perf_counter()
