"""One run, from loading both models to the last timed call."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch

from judge.common.errors import MisfitError, ProblemError
from judge.protocol.messages import Draw
from judge.referee import launch_lag, limits
from judge.referee.calls import Calls
from judge.referee.cross_check import CrossCheck
from judge.referee.entry import Entry
from judge.referee.oracle import Oracle
from judge.referee.pool import Line
from judge.referee.reference import Case, Reference
from judge.referee.room import Room
from judge.referee.seeds import derived_seed
from judge.referee.stopping import wants_untimed_call
from judge.referee.timing import Rounds, time_both
from judge.referee.venue import Venue
from judge.workspace.settings import Mode

MAX_EDGE_INPUTS = 1000


class Match:
    def __init__(
        self, venue: Venue, reference_line: Line, entry_line: Line, seed: int, end_scout: Callable[[], None]
    ) -> None:
        job = venue.job
        self.venue = venue
        self._job = job
        self._seed = seed
        self._end_scout = end_scout
        self._model_seed = derived_seed(seed, "models")
        self.reference = Reference(venue, reference_line, self._model_seed, limits.reference_step_limit_s(job))
        self.entry = Entry(venue, entry_line, self.reference.remote.arena, limits.memory_limit(job))
        self._room = Room(venue, self.reference, self.entry)
        self.oracle = Oracle(
            self.reference, job.problem, venue.device.chunk, self._room.make_for_twin, job.compare_rules
        )
        self.calls = Calls(self.reference, self.entry, self.oracle, self._room, seed)
        self.cross_check = CrossCheck(venue, self.reference, self.entry, self.calls, self._room)
        self.dropout_off = False
        self.weights_copied = True
        self.checks_that_fit = 0
        self.disturbances: list[str] = []

    def play(self) -> None:
        """Returns if the entry is accepted, and raises RejectionError if not."""
        self.venue.progress("Loading")
        for remote in (self.reference.remote, self.entry.remote):
            remote.emulate_if_needed(derived_seed(self._seed, "warps"))
        if self.venue.device.info.kind == "cuda":
            self._measure_runners()
        # Only now, or that measuring would have to wait for them.
        self.venue.pool.stock_up(self.venue.cache)
        # The entry builds while the reference does its first work.
        self.entry.remote.limit_s = limits.time_limit_s(self._job)
        with ThreadPoolExecutor(1) as pool:
            loading = pool.submit(self.entry.load, self._model_seed)
            try:
                first, entry_mode = self._start_reference()
                self._set_limits()
            except BaseException:
                self.entry.remote.abandon()
                self._end_scout()
                raise
        loading.result()
        self._end_scout()
        self.venue.progress("Checking")
        self._room.require()
        self.checks_that_fit = self._room.checks_that_fit()
        try:
            self.weights_copied = self.entry.prepare(entry_mode, self.dropout_off, self.reference.weights)
            self.reference.remote.drop("weights")
            self.calls.check(first, timed=False)
            if self._job.check_edges:
                self._check_edges()
            if self.venue.is_emulated:
                self._check_more()
            else:
                self.venue.progress("Timing")
                self._time()
                if self.venue.device.info.kind == "cuda":
                    self.cross_check.run(first[0].answer, self.disturbances)
        except (MisfitError, torch.OutOfMemoryError):
            self._room.blame_hoarding()
            raise

    def close(self, reference_is_sound: bool) -> None:
        reference, pool = self.reference.remote, self.venue.pool
        for remote in (reference, self.entry.remote):
            remote.lock.close()
        pool.close(self.entry.remote.line)
        if reference_is_sound and self._job.keep_warm and self._reference_can_serve_again():
            pool.keep(self._job.blank.problem_hash, reference.line)
        else:
            pool.close(reference.line)

    def _reference_can_serve_again(self) -> bool:
        reference = self.reference
        # Switching dropout off is for good, as is emulating, and an extension may hold state that no import resets.
        if self.dropout_off or self.venue.is_emulated or reference.remote.builds.made or reference.is_spent:
            return False
        return reference.remote.arena.total_size() + reference.footprint() <= 2 * self.venue.device.batch_bytes

    def _measure_runners(self) -> None:
        """While no entry can have a hand in it."""
        if not self._job.quick_timing:
            launch_lag.level(self.venue, (self.entry.driver, self.reference.driver))
        self.cross_check.prepare()

    def _start_reference(self) -> tuple[list[Case], Mode]:
        """The first call's answer, and the mode for the entry."""
        reference, mode = self.reference, self._job.problem.mode
        first = self._first_answer()
        if not reference.driver.drew_random_numbers:
            return first, mode
        self.dropout_off = True
        first = self._first_answer()
        with reference.remote.lock.shared():
            if reference.driver.drew_random_numbers:
                self.oracle.require_repeatable(first[0])
            if mode == "train":
                # Only eval mode switches off a dropout that the entry wrote itself. Use it if it changes nothing else.
                twin = reference.new_twin("eval")
                if not any(self.oracle.twin_mismatch(twin, self.calls.answer(1, timed=False)[0]) for _ in range(2)):
                    mode = "eval"
                first = self._first_answer()
        return first, mode

    def _first_answer(self) -> list[Case]:
        self.reference.load(self.dropout_off)
        if self._job.replay:
            return self.reference.answer([Draw("saved", 0)], timed=False)
        return self.calls.answer(1, timed=False)

    def _set_limits(self) -> None:
        reference, remote = self.reference, self.entry.remote
        remote.limit_s = limits.time_limit_s(self._job, reference.driver.call_s, reference.load_s)
        remote.limit_memory(limits.memory_limit(self._job, reference.footprint()))
        if self.venue.device.info.kind == "cuda":
            remote.gpu_memory_limit = limits.gpu_memory_limit(self._job, reference.footprint())

    def _check_edges(self) -> None:
        for number in range(MAX_EDGE_INPUTS + 1):
            self._room.make_for_reference()
            cases = self.reference.answer([Draw("edge", derived_seed(self._seed, "edge", number))], timed=False)
            if not cases:
                return
            self.calls.check(cases, timed=False)
        raise ProblemError(f"get_test_inputs() of {self._job.problem.id} yields more than {MAX_EDGE_INPUTS:,} cases.")

    def _check_more(self) -> None:
        entry, start = self.entry, time.monotonic()
        while wants_untimed_call(
            self.calls.count, time.monotonic() - start, entry.driver.call_s, entry.remote.limit_s - entry.remote.used_s
        ):
            self.calls.check(self.calls.answer(1, timed=False), timed=False)

    def _time(self) -> None:
        def play_round(count: int, time_reference: bool) -> None:
            self._room.make_for_reference()
            with self.entry.standing_aside(self.reference.driver):
                cases = self.calls.answer(count, time_reference)
            self.calls.check(cases, timed=True)

        self._room.allow_shifts()
        self.disturbances = time_both(
            self.venue,
            self.entry.driver,
            self.reference.driver,
            Rounds(
                play_round,
                self._room.calls_in_a_batch,
                lambda: self.calls.count,
                self.calls.waited_s,
            ),
        )
