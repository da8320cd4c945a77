"""Answers that take no work, and whether they pass. Tensors here are flat."""

from collections.abc import Callable
from functools import cached_property

import torch

from judge.referee.allclose import values_off
from judge.referee.checker import Checker, flat
from judge.referee.tolerance import MAX_OWN_ERROR, OWN_ERROR_WEIGHT, bound_for, rms, sample_places

KEPT_SHARE = 0.1
_SAMPLE = 2**14
# Twice what the second step of the tolerance rule can add, and far more values than it can overlook.
_BEYOND_ANY_BOUND, _BEYOND_CHANCE = 2 * (OWN_ERROR_WEIGHT + 1) * MAX_OWN_ERROR, 0.05
Change = Callable[[torch.Tensor], torch.Tensor]


def sample(values: torch.Tensor) -> torch.Tensor:
    return values[sample_places(values, _SAMPLE)]


def median(values: torch.Tensor) -> torch.Tensor:
    """One of the values, so that it is exact in their dtype."""
    some = sample(values)
    return some[some.double().argsort()[len(some) // 2]].clone().view(1)


def keeping_largest(values: torch.Tensor) -> Change | None:
    """Zeroes all but the largest of the values that are not zero yet. None if that would change nothing."""
    sizes = sample(values).double().abs()
    sizes = sizes[(sizes > 0) & sizes.isfinite()].sort(descending=True).values
    if not len(sizes) or (smallest_kept := sizes[int(KEPT_SHARE * (len(sizes) - 1))]) == sizes[-1]:
        return None
    return lambda part: torch.where(part.double().abs() < smallest_kept, torch.zeros_like(part), part)


class Answer:
    """One tensor of a right answer."""

    def __init__(
        self,
        tensor: torch.Tensor,
        checker: Checker,
        truth: Callable[[], torch.Tensor | None],
        allclose: float | None = None,
    ) -> None:
        """`allclose` is its tolerance, where that rule decides."""
        self._allclose = allclose
        self._tensor = tensor
        self._checker = checker
        self._truth = truth
        self.values = flat(tensor)
        self._places = sample_places(self.values, _SAMPLE)

    def is_met_by(self, values: torch.Tensor, change: Change | None = None) -> bool:
        """By the rule that decides, after `change`, which works value by value. One value stands for all."""
        if values.dtype != self.values.dtype or len(values) not in (1, len(self.values)):
            return False
        values = values.to(self.values.device).expand(len(self.values))
        some = values[self._places]
        if self._is_plainly_missed_by(change(some) if change else some):
            return False
        if change:
            values = torch.cat([change(part) for part in values.split(self._checker.chunk)])
        if self._allclose:
            return not values_off(values, self.values, self._allclose, self._checker.chunk)
        return self._checker.compare(values, self._tensor, self._truth)[1].passes(self._checker.tolerance.share)

    def _is_plainly_missed_by(self, some: torch.Tensor) -> bool:
        """Most junk is, and then the reference need not run in float64."""
        right, tolerance = self.values[self._places], self._checker.tolerance
        if self._allclose:
            return bool(values_off(some, right, self._allclose, _SAMPLE))
        if right.is_floating_point():
            bound, right = bound_for(right.dtype, tolerance.relative), right.double()
            allowed = (2 * bound.relative + _BEYOND_ANY_BOUND) * (right.abs() + self._rms) + 2 * bound.tiny
            off = (some.double() - right).abs() > allowed
        else:
            off = some != right
        return float(off.double().mean()) > tolerance.share + _BEYOND_CHANCE

    @cached_property
    def _rms(self) -> float:
        return rms(self.values, self._checker.chunk)
