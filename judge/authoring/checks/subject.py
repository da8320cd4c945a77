"""The reference under examination, in a runner of its own."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import torch

from judge.authoring.checks.junk import Allowance, Answer
from judge.checking.allclose import allclose_tolerance
from judge.checking.checker import Checker
from judge.checking.outputs import Outputs, read_outputs
from judge.evaluation.oracle import Oracle
from judge.evaluation.reference import Case, Reference, reference_client
from judge.evaluation.reference_reuse import release_reference
from judge.evaluation.seeds import derived_seed
from judge.problems.workloads import Arguments
from judge.protocol.messages import Draw
from judge.protocol.values import Constant, Value, named_leaves
from judge.workers.context import RunContext

_MOST_AT_ONCE, _LONGEST_STEP_S = 11, 1.0
_FOOTPRINTS_OF_A_CHECK = 20
"""An ample bound on the memory for several draws, the wider replicas and the bounds."""


class Subject:
    def __init__(self, context: RunContext, workload: Arguments, series: int = 0) -> None:
        """Loads the reference in a runner. Each `series` has weights and inputs of its own."""
        job = context.job
        self._context = context
        self._series = series
        connection = context.pool.take_for_reference(job.blank.problem_hash).result()
        seed = derived_seed(job.blank.seed, "models", series)
        self.reference = Reference(context, reference_client(context, connection), seed, workload)
        self.reference.client.lock.gives_way = True
        self.oracle = Oracle(
            self.reference,
            Checker(job.problem.settings.tolerance, context.shared_memory.chunk, context.device_for),
            lambda: None,
        )
        try:
            self.reference.load(dropout_off=False)
            with self.drawn(1):
                self.dropout_off = self.reference.batches.last.drew_random_numbers
            if self.dropout_off:
                self.reference.load(dropout_off=True)
            if context.device.free_memory() < _FOOTPRINTS_OF_A_CHECK * self.reference.footprint():
                context.pool.end_spares()
            else:
                context.pool.stock_up()
        except BaseException:
            release_reference(self.reference, reuse=False)
            raise

    @contextmanager
    def drawn(self, count: int) -> Iterator[list[Case]]:
        """Makes `count` calls on fresh inputs, with their answers. They last until the next are made."""
        start, seed = len(self.reference.history), self._context.job.blank.seed
        draws = [Draw("random", derived_seed(seed, f"check {self._series}", start + step)) for step in range(count)]
        with self.reference.client.lock.shared():
            yield self.reference.answer(draws, timed=False)

    def batch_size(self) -> int:
        """Says how many calls are worth making at once."""
        size = self.reference.input_size + self.reference.output_size
        # Another run's timing may have to wait for the whole step.
        in_time = int(_LONGEST_STEP_S / max(self.reference.batches.call_s, 1e-6))
        return min(_MOST_AT_ONCE, in_time, 4 * self._context.device.batch_bytes // max(size, 1))

    def outputs(self, value: Value) -> Outputs:
        """Gives every part of an output that can be wrong, as tensors."""
        found = read_outputs(value, self.reference.client.arena, self.reference.latest.number_dtype)
        for name, leaf in named_leaves(value):
            if isinstance(leaf, Constant) and isinstance(leaf.value, int | str):
                found[name] = torch.tensor(hash(repr(leaf.value)))
        return {name: tensor for name, tensor in found.items() if tensor.numel()}

    def answers(self, case: Case, usual: Mapping[str, Allowance | None]) -> dict[str, Answer]:
        """Gives the right answer of each output. `usual` is what each was allowed in an earlier call."""
        problem = self._context.job.problem
        bounds = self.oracle.checker.bounds(self.outputs(case.answer), partial(self.oracle.rerunner.run, case))
        return {
            name: Answer(
                each, usual.get(name), allclose_tolerance(problem, each.answer.dtype) if problem.allclose else None
            )
            for name, each in bounds.items()
        }

    def close(self) -> None:
        """Returns the runner to the pool if it can be reused, since opening a GPU takes longer than most checks."""
        release_reference(self.reference, reuse=True)
