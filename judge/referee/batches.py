"""Drives one batch of calls in a runner, under one of the ways of timing."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from judge.protocol.messages import Call, Called, Finished, Returned, RunCalls, Signal, Timing
from judge.referee.cpu_clock import CpuClock
from judge.referee.glimpses import Glimpse
from judge.referee.gpu_clock import GpuClock
from judge.referee.readings import Reading
from judge.referee.remote import Remote, tampering
from judge.referee.statistics import estimate

_GATE_PATIENCE_S, _LONGEST_PATIENCE_S = 0.05, 0.5
_TOLERATED_STALLS = 0.1
_PAGE = 2**21


@dataclass
class Driver:
    """One model's batches, and the times that they have given."""

    remote: Remote
    timing: Timing
    cpu_clock: CpuClock
    stand_in: int | None = None
    watches_kernels: bool = False
    lag_us: float = 0.0
    """How much later than usual its runner's kernels start. It is taken off each gated sample."""
    samples_us: list[float] = field(default_factory=list)
    call_s: float = 0.0
    """What a call of the last batch took, all told."""
    answered: int = 0
    """How many calls of the batch in hand have returned."""
    drew_random_numbers: bool = False
    peak_memory: int = 0
    launches: int | None = None
    ran_own_kernel: bool | None = None
    """While it warmed up for timing."""
    glimpses: dict[int, list[Glimpse]] = field(default_factory=dict)
    """For the calls of the last batch, by their place in it."""
    _warm: bool = False
    _gated_calls: int = 0
    _stalls: int = 0

    def run(self, calls: Sequence[Call], timed: bool, reveal: Callable[[], None]) -> list[Called]:
        """`reveal` puts the inputs where the runner reads them. The first timed batch only warms up."""
        timing = self.timing if timed else Timing.NONE
        if timing is Timing.GATED and not self._warm:
            timing = Timing.UNGATED  # Loading a kernel for the first time would block on the gate.
        remote, start = self.remote, self.remote.used_s
        self.answered, self.glimpses = 0, {}
        watching = self.watches_kernels and timed and not self._warm
        batch = RunCalls(tuple(calls), timing, stand_in=self.stand_in, watch_kernels=watching, shift=self._shift(timed))
        with remote.lock.exclusive() if timed and self._warm else remote.lock.shared():
            if timing is Timing.GATED:
                replies, times = self._gated(batch, reveal)
            elif timing is Timing.REFEREE:
                replies, times = self._refereed(batch, reveal)
            else:
                reveal()
                remote.send(batch)
                replies, times = self._plain(calls, timed)
        self.call_s = (remote.used_s - start) / len(calls)
        if timed and self._warm:
            self.samples_us += times
        if timing is Timing.GATED and self._gate_is_useless():
            self.timing, self.samples_us = Timing.UNGATED, []
        self._warm |= timed
        return replies

    def run_outside(self, calls: Sequence[Call], clock: GpuClock, signal: Signal) -> list[tuple[Called, Reading]]:
        """On the outside clock, which writes the inputs itself. It adds no samples."""
        remote, found = self.remote, []
        tickets, self.answered = remote.gate.issue(len(calls)), 0
        with remote.lock.exclusive():
            remote.send(RunCalls(tuple(calls), Timing.OUTSIDE, tickets.start, signal, self.stand_in))
            for call, ticket in zip(calls, tickets, strict=True):
                reading = clock.time(call, ticket, signal, self._patience_s() if self.timing is Timing.GATED else None)
                found.append((self._called(), reading))
            self._finished(0)
        return found

    def gated_us(self) -> float | None:
        """Its time, if it can be gated."""
        return estimate(self.samples_us).median if self.timing is Timing.GATED else None

    def _shift(self, timed: bool) -> int:
        """The warm-up takes the largest, so that no memory has to be mapped behind the gate."""
        most = self.remote.shift_bytes if timed else 0
        return secrets.randbelow(most // _PAGE + 1) * _PAGE if self._warm else most

    def _plain(self, calls: Sequence[Call], timed: bool) -> tuple[list[Called], Sequence[float]]:
        return [self._called() for _ in calls], self._finished(len(calls) if timed else 0)

    def _refereed(self, batch: RunCalls, reveal: Callable[[], None]) -> tuple[list[Called], Sequence[float]]:
        if not self.cpu_clock.is_guarded:
            reveal()
        self.remote.send(batch)
        replies, times = [], []
        for place, call in enumerate(batch.calls):
            span = self.cpu_clock.time(call)
            times += [span.time_us] if span.time_us else []
            self.glimpses[place] = span.glimpses
            reply = self._called()
            # An entry is held to the numbers and the shapes that it gave before the clock stopped.
            replies.append(reply if call.expected is None else Called(span.output))
        self._finished(0)
        return replies, times

    def _gated(self, batch: RunCalls, reveal: Callable[[], None]) -> tuple[list[Called], Sequence[float]]:
        """Lets each call through once it is queued. One that could not be queued whole gives no sample."""
        remote, replies, held = self.remote, [], []
        tickets = remote.gate.issue(len(batch.calls))
        remote.send(replace(batch, ticket=tickets.start))
        for ticket in tickets:
            reply = None
            if not self._gate_is_useless():
                reply = remote.poll_at_gate(Returned, self._patience_s())
                self._gated_calls, self._stalls = self._gated_calls + 1, self._stalls + (reply is None)
            if ticket == tickets.start:
                reveal()
            remote.gate.open(ticket)
            held.append(reply is not None)
            if reply is None:
                remote.expect(Returned)
            replies.append(self._called())
        spans_us = compress(self._finished(len(tickets)), held)
        return replies, [max(span_us - self.lag_us, span_us / 2) for span_us in spans_us]

    def _patience_s(self) -> float:
        return min(_GATE_PATIENCE_S + 2 * self.call_s, _LONGEST_PATIENCE_S)

    def _gate_is_useless(self) -> bool:
        """The odd stall is a hiccup of the machine."""
        return self._stalls > 1 + _TOLERATED_STALLS * self._gated_calls

    def _called(self) -> Called:
        reply = self.remote.expect(Called)
        self.answered += 1
        return reply

    def _finished(self, spans: int) -> Sequence[float]:
        finished = self.remote.expect(Finished)
        if len(finished.times_us) != spans or not all(0 < span < 1e12 for span in finished.times_us):
            raise tampering("impossible times")
        self.drew_random_numbers, self.peak_memory = finished.drew_random_numbers, finished.peak_memory
        self.launches = finished.launches
        if not self._warm:
            self.ran_own_kernel = finished.ran_own_kernel
        self.remote.check_gpu_memory(finished.peak_memory)
        return finished.times_us
