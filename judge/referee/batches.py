"""Drives one batch of calls in a runner, under one of the ways of timing."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from judge.protocol.messages import Call, Called, Finished, Go, Ready, Returned, RunCalls, Timing
from judge.referee.remote import Remote, tampering

_GATE_PATIENCE_S = 0.05
_STALLS_BEFORE_ADAPTING = 2


@dataclass
class Driver:
    """One model's batches, and the times that they have given."""

    remote: Remote
    timing: Timing
    samples_us: list[float] = field(default_factory=list)
    queue_capacity: float = math.inf
    """How many calls can wait behind the gate at once."""
    call_s: float = 0.0
    """What a call of the last batch took, all told."""
    answered: int = 0
    """How many calls of the batch in hand have returned."""
    drew_random_numbers: bool = False
    peak_memory: int = 0
    _warm: bool = False
    _stalls: list[int] = field(default_factory=list)

    def run(self, calls: Sequence[Call], timed: bool, reveal: Callable[[], None]) -> list[Called]:
        """`reveal` puts the inputs where the runner reads them. The first timed batch only warms up."""
        timing = self.timing if timed else Timing.NONE
        if timing is Timing.GATED and not self._warm:
            timing = Timing.UNGATED  # Loading a kernel for the first time would block on the gate.
        remote, start = self.remote, self.remote.used_s
        self.answered = 0
        with remote.lock.exclusive() if timed and self._warm else remote.lock.shared():
            if timing is Timing.GATED:
                replies, times = self._gated(calls, reveal)
            else:
                reveal()
                remote.send(RunCalls(tuple(calls), timing))
                replies, times = self._refereed(calls) if timing is Timing.REFEREE else self._plain(calls, timed)
        self.call_s = (remote.used_s - start) / len(calls)
        if timed and self._warm:
            self.samples_us += times
            self._adapt_to_stalls()
        self._warm |= timed
        return replies

    def _plain(self, calls: Sequence[Call], timed: bool) -> tuple[list[Called], Sequence[float]]:
        return [self._called() for _ in calls], self._finished(len(calls) if timed else 0)

    def _refereed(self, calls: Sequence[Call]) -> tuple[list[Called], Sequence[float]]:
        replies, times = [], []
        for _ in calls:
            self.remote.expect(Ready)
            start, used_before = time.perf_counter(), self.remote.used_s
            self.remote.send(Go())
            sending = time.perf_counter() - start
            self.remote.expect(Returned)
            times.append(1e6 * (sending + self.remote.used_s - used_before))
            replies.append(self._called())
        self._finished(0)
        return replies, times

    def _gated(self, calls: Sequence[Call], reveal: Callable[[], None]) -> tuple[list[Called], Sequence[float]]:
        remote = self.remote
        replies: list[Called] = []
        remote.send(RunCalls(tuple(calls), Timing.GATED, remote.gate.next_ticket()))
        # Silence means that it waits for the GPU, or that the launch queue is full.
        while len(replies) < len(calls) and (reply := remote.poll(Called, _GATE_PATIENCE_S + 2 * self.call_s)):
            replies.append(reply)
            self.answered += 1
        held = len(replies)
        reveal()
        remote.gate.open()
        replies += [self._called() for _ in calls[held:]]
        if held < len(calls):
            self._stalls.append(held)
        return replies, self._finished(len(calls))[:held]

    def _adapt_to_stalls(self) -> None:
        """One stall may be a hiccup. After two, queue no more than fitted, or give up the gate."""
        if len(self._stalls) == _STALLS_BEFORE_ADAPTING:
            self.queue_capacity = max(self._stalls)
            self._stalls.clear()
            if not self.queue_capacity:
                self.timing, self.queue_capacity, self.samples_us = Timing.UNGATED, math.inf, []

    def _called(self) -> Called:
        reply = self.remote.expect(Called)
        self.answered += 1
        return reply

    def _finished(self, spans: int) -> Sequence[float]:
        finished = self.remote.expect(Finished)
        if len(finished.times_us) != spans or not all(0 < span < 1e12 for span in finished.times_us):
            raise tampering("impossible times")
        self.drew_random_numbers, self.peak_memory = finished.drew_random_numbers, finished.peak_memory
        return finished.times_us
