"""The entry's side of a run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from judge.protocol.arena import Arena, same_bytes
from judge.protocol.messages import Call, Load, Loaded, Prepare, Prepared, Signal, Timing
from judge.protocol.values import Area, Container, Location, Value, aligned, slots, tensors
from judge.referee.batches import Driver
from judge.referee.cpu_clock import CpuClock
from judge.referee.endings import RejectionError
from judge.referee.gpu_clock import GpuClock
from judge.referee.pool import Line
from judge.referee.readings import Reading
from judge.referee.reference import Case
from judge.referee.remote import Remote
from judge.referee.venue import Venue
from judge.results.result import Verdict
from judge.workspace.settings import Mode


class Entry:
    """Its arena mirrors the layout of the reference's, so one description of a call serves both."""

    def __init__(self, venue: Venue, line: Line, answers: Arena, memory_limit: int) -> None:
        job = venue.job
        self._venue = venue
        self._job = job
        self._answers = answers
        self.remote = Remote(
            venue, line, {"problem": job.problem.sources, "entry": job.entry}, memory_limit, is_reference=False
        )
        self.driver = Driver(self.remote, venue.device.timing, CpuClock(self.remote, answers), watches_kernels=True)

    def load(self, seed: int) -> None:
        with _during("while loading"):
            self.remote.request(
                Load(self._job.problem.sources, self._job.entry, seed, self._job.problem.precision), Loaded
            )

    def prepare(self, mode: Mode, dropout_off: bool, weights: Container) -> bool:
        """Whether the reference's weights were copied."""
        with _during("while loading"), self.remote.lock.shared():
            self._mirror("weights")
            self._reveal("weights", [weights])
            copied = self.remote.request(Prepare(mode, dropout_off, weights), Prepared).weights_copied
            self.remote.drop("weights")
        return copied

    def run(self, cases: Sequence[Case], timed: bool) -> list[Value]:
        inputs = [case.inputs for case in cases]
        replies = self.driver.run(self._calls(cases), timed, lambda: self._reveal("inputs", inputs))
        return [reply.output for reply in replies]

    def run_outside(self, cases: Sequence[Case], clock: GpuClock, signal: Signal) -> list[tuple[Value, Reading]]:
        remote = self.remote
        # These calls cannot be left out, so the time limit makes room for them.
        remote.limit_s = max(remote.limit_s, math.ceil(remote.used_s + 2 * len(cases) * self.driver.call_s + 1))
        found = self.driver.run_outside(self._calls(cases), clock, signal)
        return [(reply.output, reading) for reply, reading in found]

    def finished_in_time(self, place: int) -> bool:
        """Whether that output of the last batch is now what it was when its clock stopped, as far as was seen."""
        return all(glimpse.matches(self.remote.arena) for glimpse in self.driver.glimpses.get(place, ()))

    def standing_aside(self, reference: Driver) -> AbstractContextManager[None]:
        """On the CPU, its threads could slow the reference down."""
        clock = self.driver.cpu_clock
        shares_cores = self.driver.timing is Timing.REFEREE and clock.is_guarded
        return clock.paused(reference.samples_us) if shares_cores else nullcontext()

    def changed_inputs(self, cases: Sequence[Case]) -> dict[int, list[Location]]:
        """By call. The runner has copied each input back after its call."""
        if all(same_bytes(*pair) for pair in self._extents("inputs", [case.inputs for case in cases])):
            return {}
        return {
            case.index: [
                location
                for location, value in tensors(case.inputs).items()
                if not same_bytes(self.remote.arena.raw(value.slot), self._answers.raw(value.slot))
            ]
            for case in cases
        }

    def _calls(self, cases: Sequence[Case]) -> list[Call]:
        self._mirror("inputs")
        self._mirror("outputs")
        return [Call(case.inputs, case.answer) for case in cases]

    def _mirror(self, area: Area) -> None:
        for size in self._answers.sizes(area)[len(self.remote.arena.sizes(area)) :]:
            self.remote.share(area, size)

    def _reveal(self, area: Area, values: Sequence[Value]) -> None:
        for own, source in self._extents(area, values):
            own.copy_(source)
        self._venue.device.synchronize()

    def _extents(self, area: Area, values: Sequence[Value]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """The used start of each segment, in the entry's arena and in the reference's."""
        ends: dict[int, int] = {}
        for slot in (slot for value in values for slot in slots(value) if slot.area == area):
            ends[slot.segment] = max(ends.get(slot.segment, 0), aligned(slot.offset + slot.size))
        own, source = self.remote.arena.segments[area], self._answers.segments[area]
        return [(own[segment][:end], source[segment][:end]) for segment, end in ends.items()]


@contextmanager
def _during(when: str) -> Iterator[None]:
    try:
        yield
    except RejectionError as error:
        if error.verdict is Verdict.COMPILE_ERROR:
            raise
        raise RejectionError(error.verdict, f"{when}: {error.message}") from None
