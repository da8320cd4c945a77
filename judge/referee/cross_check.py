"""The last part of a run on a GPU: checks both models' times by means that the entry cannot touch."""

import time
from contextlib import closing
from dataclasses import replace
from itertools import compress

from judge.protocol.messages import Signal, Timing
from judge.protocol.values import Value
from judge.referee.audit import Audit, Baseline, Effort, Readings, hold_to_account, is_slower, take_readings, varies
from judge.referee.calls import LATE, Calls
from judge.referee.endings import RejectionError
from judge.referee.entry import Entry
from judge.referee.gpu_clock import GpuClock, visible_parts
from judge.referee.readings import Reading
from judge.referee.reference import Reference
from judge.referee.room import Room
from judge.referee.switches import measure_extra_us
from judge.referee.venue import Venue
from judge.results.result import Verdict

_OUTSIDE_CALLS, _QUICK_OUTSIDE_CALLS, _REFERENCE_CALLS = 12, 5, 3
_VARYING_CALLS = 12


class CrossCheck:
    def __init__(self, venue: Venue, reference: Reference, entry: Entry, calls: Calls, room: Room) -> None:
        self._venue = venue
        self._reference = reference
        self._entry = entry
        self._calls = calls
        self._room = room
        self.audit: Audit | None = None
        """None where the outside clock did not run."""
        self.reference_was_slowed = False
        self._extra_switch_us = 0.0

    def prepare(self) -> None:
        """Before the entry is loaded."""
        entry = self._entry.remote
        if entry.line.lends_memory:
            self._extra_switch_us = measure_extra_us(self._venue.device, entry, self._reference.remote)

    def run(self, answer: Value, disturbances: list[str]) -> None:
        """Ends the entry's process, and adds to `disturbances`. `answer` is the layout of an ordinary one."""
        line, driver, reference = self._entry.remote.line, self._entry.driver, self._reference
        readings = self._take_readings() if line.lends_memory and visible_parts(answer) else None
        disturbances += [found for found in self._venue.disturbances() if found not in disturbances]
        disturbed = bool(disturbances)
        line.process.stop()
        line.loans.clear()
        earlier = reference.remote.line.baseline if self._venue.job.quick_timing else None
        # An earlier run's baseline may clear an entry. Only a new one counts against it.
        if not (earlier and self._clears(readings, earlier, disturbed)):
            reference.remote.line.baseline = baseline = self._new_baseline(calibrate=readings is not None)
            self._clears(readings, baseline, disturbed)
            if self.reference_was_slowed:
                reference.driver.samples_us = list(baseline.reference_us)
        # Host work, or another user of the GPU, can be slow in just these calls.
        if self.audit and self.audit.shows_forgery and driver.timing is Timing.GATED and not disturbed:
            raise RejectionError(Verdict.RULE_VIOLATION, self.audit.contradiction())

    def _clears(self, readings: Readings | None, baseline: Baseline, disturbed: bool) -> bool:
        """Also keeps the findings."""
        audit, earlier_us = None, self._reference.driver.samples_us
        if readings and baseline.calibration:
            drifted = is_slower(baseline.reference_us, earlier_us)
            audit = hold_to_account(self._entry.driver.samples_us, readings, baseline.calibration, disturbed, drifted)
        self.audit, self.reference_was_slowed = audit, is_slower(earlier_us, baseline.reference_us)
        in_doubt = (audit.raised_the_time or audit.is_noisy) if audit else readings is not None
        return not (in_doubt or self.reference_was_slowed)

    def _take_readings(self) -> Readings:
        entry, calls = self._entry, self._calls

        def play(count: int, signal: Signal) -> list[Reading]:
            self._room.make_for_reference()
            cases = calls.answer(count, timed=False)
            with calls.running(cases):
                outputs, taken = zip(*entry.run_outside(cases, clock, signal), strict=True)
            in_time = calls.compare(cases, outputs, lambda place: taken[place].matches(entry.remote.arena))
            return list(compress(taken, in_time))

        wanted = _QUICK_OUTSIDE_CALLS if self._venue.job.quick_timing else _OUTSIDE_CALLS
        # If its time depends on the draw, some of these calls must be among its faster half.
        fewest = _VARYING_CALLS if varies(entry.driver.samples_us) else 0
        effort = Effort(max(wanted, fewest), self._room.calls_in_a_batch, self._now_s, fewest)
        with closing(GpuClock(self._venue.device, entry.remote, self._reference.remote.arena)) as clock:
            if readings := take_readings(play, effort, entry.driver.gated_us()):
                return replace(readings, extra_switch_us=self._extra_switch_us)
        raise RejectionError(Verdict.RULE_VIOLATION, LATE)

    def _new_baseline(self, calibrate: bool) -> Baseline:
        # Work that the entry left on the GPU could slow the reference down, or bend the calibration.
        self._entry.remote.line.process.wait_until_gone()
        driver = self._reference.driver
        before, driver.samples_us = driver.samples_us, []
        while len(driver.samples_us) < _REFERENCE_CALLS:
            last = self._calls.answer(min(_REFERENCE_CALLS, self._room.calls_in_a_batch()), timed=True)[-1]
        alone_us, driver.samples_us = driver.samples_us, before
        effort = Effort(_OUTSIDE_CALLS, lambda: _OUTSIDE_CALLS, self._now_s)
        return Baseline(alone_us, self._reference.calibrate(last, effort) if calibrate else None)

    def _now_s(self) -> float:
        return time.monotonic() - self._calls.waited_s()
