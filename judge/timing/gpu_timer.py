"""Samples a model's span on a GPU, and decides how much of a head start the host gets for its launches."""

import math
from collections.abc import Callable

from msgspec import structs

from judge.protocol.messages import Called, RunCalls, Sampled, Span
from judge.results.measurement import Method
from judge.timing.timer import Answer, Timer
from judge.workers.batches import Batches
from judge.workers.client import tampering

_LAUNCH_US, _SLOWEST_LAUNCH_US = 150.0, 500.0
"""More than launches from Python take, on average and at the most. A longer gap is work of the host's."""
_AUTOGRAD_US = 500.0
"""More than it takes to get from a forward pass to its backward pass, which is no work of the model's."""
_TRIALS = 2
"""Every model gets so many calls with a head start, since only those show a stream that does not wait."""
_MISSED_FACTOR, _MISSED_US = 1.5, 10.0
"""A GPU that goes on so much longer than the events read has work on a stream that they miss."""
_SPARE_US = 300.0
_LONGEST_HEAD_START_US = 20_000.0
"""By then the driver's queue is full, and the host has to wait."""


class GpuTimer(Timer):
    def __init__(self, batches: Batches, backward: bool) -> None:
        super().__init__(batches)
        self._judges_own_us = _AUTOGRAD_US if backward else 0.0
        self.method = Method.SPAN
        self._warm_up: list[Span] = []
        self._plain: list[Span] = []
        self._ahead: list[Span] = []

    def _time(self, batch: RunCalls, reveal: Callable[[], None]) -> list[Answer]:
        if not self.is_warm:
            spans, head_start_us = self._warm_up, 0.0
        elif len(self._ahead) >= _TRIALS and self._why_no_head_start():
            spans, head_start_us = self._plain, 0.0
        else:
            host_us = min(span.host_us for span in (*self._warm_up, *self._plain))
            spans, head_start_us = self._ahead, min(2 * host_us + _SPARE_US, _LONGEST_HEAD_START_US)
        reveal()
        replies = self.batches.run(structs.replace(batch, timing=Sampled(head_start_us)))
        spans += map(span_in, replies)
        self._choose_samples()
        return list(map(Answer, replies))

    def _choose_samples(self) -> None:
        """Keeps the spans that were taken in the way that suits the model, as far as its calls have shown."""
        reason = self._why_no_head_start()
        spans = self._plain if reason else [span for span in self._ahead if not span.started_early]
        by_events = 2 * sum(span.by_events for span in spans) > len(spans)
        self.method = reason or (Method.EVENTS if by_events else Method.SPAN)
        self.times_us = [span.time_us for span in spans if span.by_events == by_events]

    def _why_no_head_start(self) -> Method | None:
        """Gives the method for a model that must be timed without a head start."""
        # The odd call may capture a graph on another stream.
        if sum(span.started_early for span in self._ahead) > max(1, len(self._ahead) / 2):
            return Method.SPAN_ON_OTHER_STREAM
        longest_us = max((span.time_us for span in self._ahead), default=math.inf)
        if all(span.tail_us > _MISSED_FACTOR * longest_us + _MISSED_US for span in (*self._warm_up, *self._plain)):
            return Method.SPAN_ON_OTHER_STREAM
        # All of them, since a busy machine can hold up any one.
        if all(map(self._shows_host_work, (*self._warm_up, *self._plain))):
            return Method.SPAN_WITH_HOST_WORK
        return None

    def _shows_host_work(self, span: Span) -> bool:
        longer_us = max(span.mean_gap_us - _LAUNCH_US, span.longest_gap_us - _SLOWEST_LAUNCH_US)
        return longer_us > self._judges_own_us


def span_in(reply: Called) -> Span:
    if reply.span is None:
        raise tampering("a call without its time")
    return reply.span
