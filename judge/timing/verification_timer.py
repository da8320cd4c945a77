"""The verification timer: times a runner's calls on the GPU with the referee's own events."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from judge.devices.accelerator import GatedAccelerator
from judge.protocol.arena import Arena
from judge.protocol.messages import Call, Gated, Go, Produced, Ready, RunCalls
from judge.protocol.values import slots
from judge.results.measurement import Method, Reading, Readings, Samples, Signal
from judge.timing.spot_checks import SpotCheck, Spots, choose_spots, locate_spots
from judge.timing.statistics import estimate
from judge.timing.timer import Answer
from judge.workers.batches import Batches
from judge.workers.client import tampering

_SPOTS = 2048
_SPIN_S, _LISTEN_S = 0.002, 0.001
_PATIENCE_S, _LONGEST_PATIENCE_S = 0.02, 0.5
_NEEDED, _FIRST_CALLS, _BUDGET_S = 2, 3, 0.5
_LONGEST_EARLY_US = 1000.0
"""A longer call may outlast its time slice, and the referee would then look too soon."""


class VerificationTimer:
    def __init__(self, device: GatedAccelerator, batches: Batches, answers: Arena) -> None:
        """`answers` holds each call's inputs and the reference's answer."""
        self._batches = batches
        self._client = batches.client
        self._answers = answers
        self._device_type = device.torch_device.type
        self._turns = device.turns(self._client.gate)
        self._earlier: list[Produced] = []
        self._patience_s = min(_PATIENCE_S + 2 * batches.call_s, _LONGEST_PATIENCE_S)

    def run(self, batch: RunCalls, signal: Signal) -> list[tuple[Answer, Reading]]:
        """Times each call of the batch. It writes the inputs itself, straight into the runner's memory."""
        tickets, found = self._client.gate.issue(len(batch.calls)), []
        batch = structs.replace(batch, timing=Gated(tickets.start, signal))
        with self._client.lock.exclusive(), self._batches.running(batch):
            for call, ticket in zip(batch.calls, tickets, strict=True):
                reading, spot_check = self._time_call(call, ticket, signal)
                found.append((Answer(self._batches.next_reply(), spot_check), reading))
        return found

    def close(self) -> None:
        try:
            if self._client.call_is_over:
                self._client.wait_until_gone()
        finally:
            self._turns.close()

    def _time_call(self, call: Call, ticket: int, signal: Signal) -> tuple[Reading, SpotCheck]:
        client, turns = self._client, self._turns
        assert call.expected is not None
        spots = choose_spots(self._answers, call.inputs, call.expected, self._device_type, _SPOTS)
        ready = client.expect(Ready)
        produced = client.poll_at_gate(Produced, self._patience_s)
        was_queued, reads = produced is not None, self._reads(spots, signal, produced)
        writes = self._writes(call, ready)
        client.call_is_over = turns.are_over
        turns.start(ticket, writes, np.empty((0, 2), dtype=np.int64) if reads is None else reads)
        spin_until = time.monotonic() + _SPIN_S
        while not turns.are_over():
            if time.monotonic() > spin_until:
                produced = client.poll(Produced, _LISTEN_S) or produced
        client.call_is_over = None
        self._earlier = [*self._earlier[-1:], produced or client.expect(Produced)]
        between_us, turns_us, seen = turns.read()
        client.send(Go())
        reading = Reading(round(between_us, 3), round(turns_us, 3), was_queued)
        return reading, SpotCheck(spots, None if reads is None else seen)

    def _reads(self, spots: Sequence[Spots], signal: Signal, produced: Produced | None) -> NDArray[np.int64] | None:
        """Gives each spot's address in this process and its size, or None if one is out of sight."""
        if signal in (Signal.COPIED, Signal.UNQUEUED):
            rows = [
                (start + position * each.value_bytes, each.value_bytes)
                for each in spots
                for start in [self._client.arena.raw(each.tensor.slot).data_ptr()]
                for position in each.positions.tolist()
            ]
            return np.array(rows, dtype=np.int64).reshape(-1, 2)
        # A model that waits for the GPU has not said yet. Two calls ago also fits one that keeps its last output.
        guess = produced or next(iter(self._earlier), None)
        places = locate_spots(spots, guess) if guess else None
        return None if places is None else self._client.exported.translated(places)

    def _writes(self, call: Call, ready: Ready) -> NDArray[np.int64]:
        """Gives the target, source and size of each copy that brings the inputs to the runner."""
        raws, rows = [self._answers.raw(slot) for slot in slots(call.inputs)], []
        if len(ready.addresses) != len(raws):
            raise tampering("no place for its inputs")
        for address, raw in zip(ready.addresses, raws, strict=True):
            if (pieces := self._client.exported.pieces(address, raw.numel())) is None:
                raise tampering("no place for its inputs")
            rows += [(piece.address, raw.data_ptr() + piece.offset, piece.size) for piece in pieces]
        return np.array(rows, dtype=np.int64).reshape(-1, 3)


@dataclass(frozen=True)
class Effort:
    calls: int
    """With each signal, at the most."""
    largest_batch: Callable[[], int]
    now_s: Callable[[], float]
    """A clock that stands still while other runs have the device."""
    fewest: int = 0
    """With the signal that works, however long they take."""


def take_readings(play: Callable[[int, Signal], list[Reading]], effort: Effort, samples: Samples) -> Readings | None:
    """Takes readings with the first signal that suits the model. `play` gives one for each call done in time."""
    if samples.method is Method.SPAN_ON_OTHER_STREAM:
        signals = [Signal.UNQUEUED]  # At the gate, such a call would start before its inputs are there.
    elif estimate(samples.times_us).median < _LONGEST_EARLY_US:
        signals = [Signal.EARLY, Signal.LATE, Signal.COPIED]
    else:
        signals = [Signal.LATE, Signal.COPIED]
    for signal in signals:
        if len(taken := _try_signal(play, signal, effort)) >= _NEEDED:
            return Readings(signal, tuple(taken))
    return None


def _try_signal(play: Callable[[int, Signal], list[Reading]], signal: Signal, effort: Effort) -> list[Reading]:
    taken: list[Reading] = []
    calls, wanted, start_s = 0, _FIRST_CALLS, effort.now_s()
    while (count := min(wanted - calls, effort.largest_batch())) > 0:
        taken, calls = taken + play(count, signal), calls + count
        if taken:
            affordable = int(calls * _BUDGET_S / max(effort.now_s() - start_s, 1e-6))
            wanted = min(effort.calls, max(affordable, effort.fewest, calls + _NEEDED - len(taken)))
    return taken
