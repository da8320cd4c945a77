"""Shares the device's memory out between the two models."""

import time

from judge.protocol.values import stored_size
from judge.referee.endings import RejectionError
from judge.referee.entry import Entry
from judge.referee.reference import Reference
from judge.referee.venue import Venue
from judge.results.result import Verdict

_RELEASE_WITHIN_S, _OVERHEAD_BYTES = 3.0, 2**31
_FOOTPRINTS_OF_A_CHECK = 20


class Room:
    def __init__(self, venue: Venue, reference: Reference, entry: Entry) -> None:
        self._venue = venue
        self._device = venue.device
        self._reference = reference
        self._entry = entry

    def require(self) -> None:
        reference = self._reference
        # The entry's model is loaded, so its weights have their room already.
        needed = reference.input_size + reference.output_size + reference.footprint() - stored_size(reference.weights)
        if self._device.free_memory() < 2 * needed:
            reference.remote.tidy()
            self._venue.pool.end_spares()
        if self._device.free_memory() < needed:
            self.blame_hoarding()
            raise self._venue.misfit(needed)

    def checks_that_fit(self) -> int:
        """Each with its draws and its float64 twin."""
        return self._device.free_memory() // max(_FOOTPRINTS_OF_A_CHECK * self._reference.footprint(), 1)

    def blame_hoarding(self) -> None:
        """The device is full. Ends the entry, and rejects it if it held far more than the problem needs."""
        fair = _OVERHEAD_BYTES + 2 * (self._reference.footprint() + self._entry.remote.shift_bytes)
        held, before = self._device.memory_held_by(self._entry.remote.line.process.family()), self._device.free_memory()
        # Where the driver cannot tell, see what its end frees. Others on the device could be freeing theirs.
        deadline = time.monotonic() + _RELEASE_WITHIN_S * (not held and not self._venue.has_other_users())
        self._entry.remote.log()
        while held <= fair and time.monotonic() < deadline:
            time.sleep(0.05)
            held = self._device.free_memory() - before
        if held > fair:
            raise RejectionError(Verdict.MEMORY_LIMIT, "it holds so much memory that its calls cannot be checked")

    def allow_shifts(self) -> None:
        """Where memory is plentiful. A large call lies in so many places that moving it gains nothing."""
        size = min(self._device.shift_bytes, self._device.free_memory() // 32) * (self.calls_in_a_batch() > 1)
        self._reference.remote.shift_bytes = self._entry.remote.shift_bytes = size

    def calls_in_a_batch(self) -> int:
        reference, device = self._reference, self._device
        memory = min(device.batch_bytes, device.free_memory() // 8 + reference.remote.arena.total_size())
        return max(1, memory // max(reference.input_size + reference.output_size, 1))

    def make_for_entry(self) -> None:
        if self._is_short_of(2):
            self._reference.remote.drop("truth")
            self._reference.remote.tidy()

    def make_for_reference(self) -> None:
        if self._is_short_of(1):
            self._entry.remote.tidy()

    def make_for_twin(self) -> None:
        if self._entry.driver.answered and self._is_short_of(4):
            # This thread holds the reference's lock, and must not queue for another behind a waiting run.
            with self._reference.remote.lock.released():
                self._entry.remote.tidy()

    def _is_short_of(self, reference_peaks: int) -> bool:
        return self._device.free_memory() < reference_peaks * self._reference.driver.peak_memory
