"""Checks one call's output against the reference's, in the two steps of the tolerance rule."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch

from judge.protocol.arena import Arena
from judge.protocol.values import Constant, Location, TensorValue, Value, leaves, place_name
from judge.referee.explain import explain
from judge.referee.tolerance import Comparison, Difference, as_reals, bound_for, own_error, truth_where_finite
from judge.results.result import WorstError
from judge.workspace.settings import Tolerance

Outputs = dict[Location, torch.Tensor]
_SIGNED = {torch.uint16: torch.int32, torch.uint32: torch.int64, torch.uint64: torch.int64}


def read_outputs(layout: Value, arena: Arena, constants: Value | None = None) -> Outputs:
    """The numbers to compare. Tensors lie where `layout` says, and Python floats come from `constants`."""
    found = {}
    for location, leaf in leaves(layout):
        if isinstance(leaf, TensorValue):
            found[location] = arena.tensor(leaf)
    for location, leaf in leaves(constants or layout):
        if isinstance(leaf, Constant) and isinstance(leaf.value, float):
            # Such a number comes from `.item()`, nearly always of a float32 tensor.
            found[location] = torch.tensor(leaf.value, dtype=torch.float32)
    return found


@dataclass
class Checker:
    tolerance: Tolerance
    chunk: int
    worst: WorstError | None = None
    needed_float64: bool = False
    most_forgiven: int = 0
    _worst_ratio: float = field(default=-1.0, init=False)

    def mismatch(self, got: Outputs, answer: Outputs, truth: Callable[[], Outputs]) -> str | None:
        """What is wrong, in words. `truth` runs the reference in float64, and is empty where that is impossible."""
        for location, expected in answer.items():
            difference, comparison = self.compare(got[location], expected, partial(part_of, truth, location))
            if not comparison.passes(self.tolerance.share):
                shape = tuple(as_reals(expected).shape)
                return explain(place_name("output", location), shape, difference, comparison, self.tolerance.share)
            self._remember(comparison)
        return None

    def compare(
        self, got: torch.Tensor, expected: torch.Tensor, truth: Callable[[], torch.Tensor | None]
    ) -> tuple[Difference, Comparison]:
        """One tensor, by the step of the rule that decides."""
        own, reference = flat(got), flat(expected)
        bound = bound_for(reference.dtype, self.tolerance.relative) if reference.is_floating_point() else None
        difference = Difference(own, reference, bound, self.chunk)
        comparison = difference.compare()
        inexact = bound is not None and reference.dtype != torch.float64
        if bound and inexact and not comparison.passes(self.tolerance.share) and not comparison.misplaced:
            exact = truth()
            if exact is not None and exact.shape == expected.shape and exact.is_complex() == expected.is_complex():
                exact = truth_where_finite(flat(exact).double(), reference, self.chunk)
                if (inexactness := own_error(reference, exact, self.chunk)) is not None:
                    difference = Difference(own, exact, bound.widened(inexactness), self.chunk)
                    comparison = difference.compare()
                    self.needed_float64 = True
        return difference, comparison

    def _remember(self, comparison: Comparison) -> None:
        self.most_forgiven = max(self.most_forgiven, comparison.off)
        if comparison.allowed and self._worst_ratio < comparison.ratio <= 1:
            self._worst_ratio = comparison.ratio
            self.worst = WorstError(comparison.ratio * comparison.allowed, comparison.allowed)


def part_of(outputs: Callable[[], Outputs], location: Location) -> torch.Tensor | None:
    return outputs().get(location)


def flat(tensor: torch.Tensor) -> torch.Tensor:
    values = as_reals(tensor).reshape(-1)
    if values.dtype == torch.bool:
        return values.view(torch.uint8) != 0  # Unwritten memory holds bytes that no boolean does.
    # PyTorch has few operations on the wide unsigned types.
    return values.to(_SIGNED[values.dtype]) if values.dtype in _SIGNED else values
