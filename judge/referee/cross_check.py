"""The last part of a run on a GPU: checks both models' times by means that the entry cannot touch."""

from contextlib import closing
from itertools import compress

from judge.devices.base import Device
from judge.protocol.messages import Signal, Timing
from judge.protocol.values import Value
from judge.referee.audit import Audit, Readings, hold_to_account, take_readings, was_slowed
from judge.referee.calls import LATE, Calls
from judge.referee.endings import RejectionError
from judge.referee.entry import Entry
from judge.referee.gpu_clock import GpuClock, Reading, visible_parts
from judge.referee.reference import Case, Reference
from judge.referee.room import Room
from judge.results.result import Verdict

_REFERENCE_CALLS = 3


class CrossCheck:
    def __init__(self, device: Device, reference: Reference, entry: Entry, calls: Calls, room: Room) -> None:
        self._device = device
        self._reference = reference
        self._entry = entry
        self._calls = calls
        self._room = room
        self.audit: Audit | None = None
        """None where the outside clock did not run."""
        self.reference_was_slowed = False

    def run(self, answer: Value, undisturbed: bool) -> None:
        """Ends the entry's process. `answer` is the layout of an ordinary one."""
        remote, driver = self._entry.remote, self._entry.driver
        readings = self._take_readings() if remote.line.lends_memory and visible_parts(answer) else None
        # While it lives, it can leave work on the GPU to slow the reference down or to bend the calibration.
        remote.log()
        last = self._time_reference_again()
        if readings and (calibration := self._reference.calibrate(last)):
            self.audit = hold_to_account(driver.samples_us, readings, calibration)
            # Host work, or another user of the GPU, can be slow in just these calls.
            if self.audit.shows_forgery and driver.timing is Timing.GATED and undisturbed:
                raise RejectionError(Verdict.RULE_VIOLATION, self.audit.contradiction())

    def _take_readings(self) -> Readings:
        entry, calls = self._entry, self._calls

        def play(count: int, signal: Signal) -> list[Reading]:
            self._room.make_for_reference()
            cases = calls.answer(count, timed=False)
            with calls.running(cases):
                outputs, taken = zip(*entry.run_outside(cases, clock, signal), strict=True)
            in_time = calls.compare(cases, outputs, lambda place: taken[place].matches(entry.remote.arena))
            return list(compress(taken, in_time))

        with closing(GpuClock(self._device, entry.remote, self._reference.remote.arena)) as clock:
            if readings := take_readings(play, self._room.calls_in_a_batch, entry.driver.gated_us()):
                return readings
        raise RejectionError(Verdict.RULE_VIOLATION, LATE)

    def _time_reference_again(self) -> Case:
        """The new samples replace the old if they are clearly faster. Returns the last call."""
        driver = self._reference.driver
        before, driver.samples_us = driver.samples_us, []
        while len(driver.samples_us) < _REFERENCE_CALLS:
            last = self._calls.answer(min(_REFERENCE_CALLS, self._room.calls_in_a_batch()), timed=True)[-1]
        self.reference_was_slowed = was_slowed(before, driver.samples_us)
        if not self.reference_was_slowed:
            driver.samples_us = before
        return last
