"""The entry's side of a run."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest

import torch
from msgspec import structs

from judge.evaluation.reference import Case, Reference
from judge.problems.settings import Mode
from judge.protocol.arena import in_dtype, same_bytes, same_view
from judge.protocol.messages import Call, LargeDraw, OwnCodeUse, Prepare, Prepared, RunCalls
from judge.protocol.values import (
    Area,
    Leaf,
    Location,
    TensorValue,
    Value,
    aligned,
    answer_parts,
    named_leaves,
    slots,
    tensors,
    with_leaves,
)
from judge.results.measurement import Reading, Signal
from judge.results.result import Verdict
from judge.timing.choice import timer_for
from judge.timing.timer import Answer
from judge.timing.verification_timer import VerificationTimer
from judge.workers.batches import Batches
from judge.workers.client import RunnerClient
from judge.workers.context import RunContext
from judge.workers.endings import RejectionError


class Entry:
    """The entry in its runner. Its arena mirrors the reference's, so one description of a call serves both."""

    def __init__(self, context: RunContext, client: RunnerClient, reference: Reference) -> None:
        self._context = context
        self._reference = reference
        self._answers = reference.client.arena
        self._dtypes: dict[str, str] | None = None
        self._large_draws: tuple[LargeDraw, ...] = ()
        self.client = client
        self.weights_copied = True
        self.may_hold_inputs = True
        """Whether the device has memory for its inputs between its calls."""
        self.batches = Batches(client)
        self.timer = timer_for(context, self.batches, self._answers)

    def load(self) -> None:
        with _during("while loading"):
            self._large_draws = self.client.load(self._reference.loading(self._context.job.entry)).large_draws

    @property
    def may_have_other_weights(self) -> bool:
        """Whether drawing weights on the device may have kept the shared seed from giving it the reference's."""
        for own, references in zip_longest(self._large_draws, self._reference.large_draws):
            if own != references:
                # Two distributions at one place in the generator's sequence differ by torch's own values too.
                return not (own and references and own.seed == references.seed and own.method != references.method)
        return False

    def layout(self, case: Case, output: Value | None = None) -> Value:
        """Says where its output lies. Under a problem's own checker, it may have other dtypes: those of its first."""
        if self._dtypes is None and output is not None and self._reference.has_checker:
            leaves = named_leaves(answer_parts(output)["output"])
            self._dtypes = {name: leaf.dtype for name, leaf in leaves if isinstance(leaf, TensorValue)}
        if not (dtypes := self._dtypes):
            return case.answer

        def as_given(name: str, leaf: Leaf) -> Leaf:
            return in_dtype(leaf, dtypes.get(name, leaf.dtype)) if isinstance(leaf, TensorValue) else leaf

        return with_leaves(case.answer, as_given)

    def prepare(self, mode: Mode) -> None:
        """Sets its mode, and offers it the reference's weights."""
        reference = self._reference
        request = Prepare(mode, reference.dropout_off, reference.weights, reference.trained)
        with _during("while loading"), self.client.lock.shared():
            self._mirror("weights")
            self._reveal("weights", [reference.weights])
            self.weights_copied = self.client.request(request, Prepared).weights_copied
            self.client.drop("weights")

    def run(self, cases: Sequence[Case], own_code: OwnCodeUse = "usual") -> list[Answer]:
        batch = structs.replace(self._batch(cases), own_code=own_code)
        return list(map(Answer, self.batches.run(batch, partial(self._reveal_inputs, cases))))

    def run_timed(self, cases: Sequence[Case]) -> list[Answer]:
        batch = structs.replace(self._batch(cases), watch_kernels=not self.timer.is_warm)
        return self.timer.run(batch, partial(self._reveal_inputs, cases))

    def run_verified(
        self, cases: Sequence[Case], timer: VerificationTimer, signal: Signal
    ) -> list[tuple[Answer, Reading]]:
        client = self.client
        # These calls cannot be left out, so the time limit makes room for them.
        client.limit_s = max(client.limit_s, math.ceil(client.used_s + 2 * len(cases) * self.batches.call_s + 1))
        return timer.run(self._batch(cases), signal)

    def changed_inputs(self, cases: Sequence[Case]) -> dict[int, list[Location]]:
        """Finds the inputs that each call wrote to. The runner has copied each input back after its call."""
        if all(same_bytes(*pair) for pair in self._extents("inputs", [case.inputs for case in cases])):
            return {}
        return {
            case.index: [
                location
                for location, value in tensors(case.inputs).items()
                if not same_view(self.client.arena.raw(value.slot), self._answers.raw(value.slot), value)
            ]
            for case in cases
        }

    def _batch(self, cases: Sequence[Case]) -> RunCalls:
        self._mirror("inputs")
        self._mirror("outputs")
        calls = tuple(Call(case.inputs, self.layout(case), case.written) for case in cases)
        # A problem that keeps an input for a later call needs that input to stay as it is.
        return RunCalls(calls, fixed_addresses=self.may_hold_inputs and not self._reference.keeps_inputs)

    def _reveal_inputs(self, cases: Sequence[Case]) -> None:
        self._reveal("inputs", [case.inputs for case in cases])

    def _mirror(self, area: Area) -> None:
        for size in self._answers.sizes(area)[len(self.client.arena.sizes(area)) :]:
            self.client.share(area, size)

    def _reveal(self, area: Area, values: Sequence[Value]) -> None:
        for own, source in self._extents(area, values):
            own.copy_(source)
        self._context.device.synchronize()

    def _extents(self, area: Area, values: Sequence[Value]) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """Gives the used start of each segment, in the entry's arena and in the reference's."""
        ends: dict[int, int] = {}
        for slot in (slot for value in values for slot in slots(value) if slot.area == area):
            ends[slot.segment] = max(ends.get(slot.segment, 0), aligned(slot.offset + slot.size))
        own, source = self.client.arena.segments[area], self._answers.segments[area]
        return [(own[segment][:end], source[segment][:end]) for segment, end in ends.items()]


@contextmanager
def _during(when: str) -> Iterator[None]:
    try:
        yield
    except RejectionError as error:
        if error.verdict is Verdict.COMPILE_ERROR:
            raise
        raise RejectionError(error.verdict, f"{when}: {error.message}") from None
