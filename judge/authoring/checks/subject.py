"""The reference under examination, in a runner of its own."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import torch

from judge.authoring.checks.junk import Answer
from judge.protocol.messages import Draw
from judge.protocol.values import Constant, Location, Value, leaves
from judge.referee import limits
from judge.referee.allclose import allclose_tolerance
from judge.referee.checker import Outputs, part_of, read_outputs
from judge.referee.oracle import Oracle
from judge.referee.reference import Case, Reference, Twin
from judge.referee.seeds import derived_seed
from judge.referee.venue import Venue

_MOST_AT_ONCE = 11


class Subject:
    def __init__(self, venue: Venue, series: int = 0) -> None:
        """Each series has weights and draws of its own."""
        job = venue.job
        self._venue = venue
        self._series = series
        self._line = venue.pool.take_for_reference(venue.cache, job.blank.problem_hash).result()
        venue.pool.open_next(venue.cache)
        seed = derived_seed(job.blank.seed, "models", series)
        self.reference = Reference(venue, self._line, seed, limits.reference_step_limit_s(job))
        self.oracle = Oracle(self.reference, job.problem, venue.device.chunk, make_room=lambda: None)
        try:
            self.reference.load(dropout_off=False)
            with self.drawn(1):
                self.dropout_off = self.reference.driver.drew_random_numbers
            if self.dropout_off:
                self.reference.load(dropout_off=True)
        except BaseException:
            self._end()
            raise

    @contextmanager
    def drawn(self, count: int) -> Iterator[list[Case]]:
        """Fresh calls with their answers. They last until the next are drawn."""
        start, seed = len(self.reference.history), self._venue.job.blank.seed
        draws = [Draw("random", derived_seed(seed, f"check {self._series}", start + step)) for step in range(count)]
        with self.reference.remote.lock.shared():
            yield self.reference.answer(draws, timed=False)

    def room(self) -> int:
        """How many calls are worth drawing at once."""
        size = self.reference.input_size + self.reference.output_size
        return min(_MOST_AT_ONCE, 4 * self._venue.device.batch_bytes // max(size, 1))

    def outputs(self, value: Value) -> Outputs:
        """All of an output that can be wrong, as tensors."""
        found = read_outputs(value, self.reference.remote.arena)
        for location, leaf in leaves(value):
            if isinstance(leaf, Constant) and isinstance(leaf.value, int | str):
                found[location] = torch.tensor(hash(repr(leaf.value)))
        return {location: tensor for location, tensor in found.items() if tensor.numel()}

    def answers(self, case: Case, exact: Twin) -> dict[Location, Answer]:
        """`exact` is the float64 twin that they ask if they must."""
        truth, problem = self.oracle.truth(exact, case), self._venue.job.problem
        return {
            location: Answer(
                tensor,
                self.oracle.checker,
                partial(part_of, truth, location),
                allclose_tolerance(problem, tensor.dtype) if problem.allclose else None,
            )
            for location, tensor in self.outputs(case.answer).items()
        }

    def close(self) -> None:
        """The next subject may have its process, since opening a GPU takes longer than most checks."""
        reference = self.reference
        if self.dropout_off or reference.may_be_damaged or reference.remote.builds.made:
            self._end()
        else:
            reference.remote.lock.close()
            self._venue.pool.keep(self._venue.job.blank.problem_hash, self._line)

    def _end(self) -> None:
        with closing(self.reference.remote.lock):
            self._venue.pool.close(self._line)
