"""Shares the device's memory out between the two models."""

import time

from judge.evaluation.entry import Entry
from judge.evaluation.reference import Reference
from judge.protocol.values import stored_size
from judge.results.result import Verdict
from judge.workers.context import RunContext
from judge.workers.endings import RejectionError

_RELEASE_WITHIN_S, _OVERHEAD_BYTES = 3.0, 2**31
_PEAKS_OF_A_REPLICA = 4


class MemoryBudget:
    def __init__(self, context: RunContext, reference: Reference, entry: Entry) -> None:
        self._context = context
        self._device = context.device
        self._reference = reference
        self._entry = entry

    def require(self) -> None:
        reference = self._reference
        # The entry's model is loaded, so its weights have their room already.
        needed = reference.footprint() - stored_size(reference.weights)
        for_arena, shared = reference.input_size + reference.output_size, self._context.shared_memory
        if self._device.info.kind != "cuda" or not shared.is_on_host:
            needed += for_arena
        # The host hands memory out before it has it, and would end some process later.
        elif (lacking := for_arena - self._entry.client.arena.total_size()) > shared.free():
            raise self._context.misfit(lacking, is_on_host=True)
        if self._device.free_memory() < 2 * needed:
            reference.client.tidy()
            self._context.pool.end_spares()
        if self._device.free_memory() < needed:
            self.blame_hoarding()
            raise self._context.misfit(needed)
        widest_run = _PEAKS_OF_A_REPLICA * reference.footprint()
        self._entry.may_hold_inputs = self._device.free_memory() >= needed + widest_run

    def blame_hoarding(self) -> None:
        """Ends the entry on a full device, and rejects it if it held far more than the problem needs."""
        fair = _OVERHEAD_BYTES + 2 * self._reference.footprint()
        held, before = self._entry.client.device_memory_held(), self._device.free_memory()
        # Where the driver cannot tell, see what its end frees. Others on the device could be freeing theirs.
        deadline = time.monotonic() + (0 if held or self._context.has_other_users() else _RELEASE_WITHIN_S)
        self._entry.client.log()
        while held <= fair and time.monotonic() < deadline:
            time.sleep(0.05)
            held = self._device.free_memory() - before
        if held > fair:
            raise RejectionError(Verdict.MEMORY_LIMIT, "it holds so much memory that its calls cannot be checked")

    def calls_in_a_batch(self) -> int:
        reference, device = self._reference, self._device
        memory = min(device.batch_bytes, self._context.shared_memory.free() // 8 + reference.client.arena.total_size())
        return max(1, memory // max(reference.input_size + reference.output_size, 1))

    def make_for_entry(self) -> None:
        if self._is_short_of(2):
            self._reference.client.drop("reruns")
            self._reference.client.tidy()

    def make_for_reference(self) -> None:
        if self._is_short_of(1):
            self._entry.client.tidy()

    def make_for_replica(self) -> None:
        if self._entry.batches.answered and self._is_short_of(_PEAKS_OF_A_REPLICA):
            # This thread holds the reference's lock, and must not queue for another behind a waiting run.
            with self._reference.client.lock.released():
                self._entry.client.tidy()

    def _is_short_of(self, reference_peaks: int) -> bool:
        return self._device.free_memory() < reference_peaks * self._reference.batches.last.peak_memory
