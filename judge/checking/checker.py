"""Checks one call's output against the reference's answer, by the judge's tolerance rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import torch

from judge.checking.bounds import Bounds, Comparison
from judge.checking.explain import explain
from judge.checking.floats import FloatBounds
from judge.checking.integers import IntegerBounds
from judge.checking.outputs import Outputs, as_reals
from judge.problems.settings import Tolerance
from judge.protocol.arena import PACKED_FLOAT4
from judge.protocol.messages import Perturbation, Precision
from judge.results.result import WorstError

Reruns = Callable[[Precision, Perturbation | None], Outputs]
"""Runs the reference again on the same call. The outputs are empty where that is impossible."""
_STEPS_FOR_A_FIGURE = 256


@dataclass
class Checker:
    tolerance: Tolerance
    chunk: int
    device_for: Callable[[torch.Tensor], torch.device] = attrgetter("device")
    """Chooses where an output is compared with this answer."""
    worst: WorstError | None = None
    """The value that came nearest to its bound, over all calls."""
    needed_reruns: bool = False
    most_forgiven: int = 0
    _worst_ratio: float = field(default=-1.0, init=False)

    def bounds(self, answer: Outputs, reruns: Reruns) -> dict[str, Bounds]:
        """Makes the bounds of each output. Nothing is worked out until they are used."""
        return {name: self._bounds(tensor, name, reruns) for name, tensor in answer.items()}

    def mismatch(self, got: Outputs, bounds: Mapping[str, Bounds], inputs: Sequence[torch.Tensor] = ()) -> str | None:
        """Says what is wrong, in words. The call's `inputs` only help to find the cause."""
        for name, allowed in bounds.items():
            # An exact output is compared only for the report's figure, which is not worth many steps.
            is_long = got[name].numel() > _STEPS_FOR_A_FIGURE * self.chunk
            if (self.worst or is_long) and allowed.is_exactly(got[name]):
                continue
            comparison = allowed.check(got[name])
            if not comparison.passes(self.tolerance.share):
                return explain(name, got[name], allowed, comparison, inputs)
            self.needed_reruns |= allowed.was_widened
            self._remember(comparison)
        return None

    def _bounds(self, answer: torch.Tensor, name: str, reruns: Reruns) -> Bounds:
        dtype = as_reals(answer).dtype
        # An 8-bit float has so few values that a tolerance would let every neighbour pass, unless a problem wants that.
        is_coarse = dtype.itemsize == 1 and (self.tolerance.relative is None or dtype == PACKED_FLOAT4)
        kind = FloatBounds if dtype.is_floating_point and not is_coarse else IntegerBounds
        return kind(answer, self.tolerance, lambda *how: reruns(*how).get(name), self.chunk, self.device_for(answer))

    def _remember(self, comparison: Comparison) -> None:
        self.most_forgiven = max(self.most_forgiven, comparison.off)
        if comparison.allowed and self._worst_ratio < comparison.ratio <= 1:
            self._worst_ratio = comparison.ratio
            self.worst = WorstError(comparison.error, comparison.allowed)
