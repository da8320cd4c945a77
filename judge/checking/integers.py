"""The rule for integers, booleans and 8-bit or 4-bit floats: equal, except on a rounding edge.

A value is on an edge if it changes when the inputs move by as much as rounding could move them.
"""

import math
from collections.abc import Iterator
from functools import cache

import torch

from judge.checking.bounds import Bounds, Comparison, Rerun
from judge.checking.outputs import Block
from judge.problems.settings import DEFAULT_TOLERANCES, Tolerance
from judge.protocol.messages import Perturbation, Precision

_FINE = 1e-5
_SHARE_OF_EDGES, _PER_OWN, _ANY_FEW = 0.5, 2.0, 8
_MISSED_EDGES = 0.1
"""How many small differences pass for each explained one, since a few runs cannot cross every rounding edge."""
_WITH_OTHER_NIBBLES = 1.25
_FAR_FROM_ANY_STEP = 1000


class IntegerBounds(Bounds):
    def __init__(
        self, answer: torch.Tensor, tolerance: Tolerance, rerun: Rerun, chunk: int, device: torch.device
    ) -> None:
        super().__init__(answer, tolerance, rerun, chunk, device)
        self._exact: torch.Tensor | None = None
        self._reach: torch.Tensor | None = None
        """The most steps that each value has moved in any run."""
        self._may_differ = math.inf

    def compare(self, got: torch.Tensor) -> Comparison:
        values, total = self._as_matrix(got), self._expected.numel()
        differing = off = small = worst = 0
        largest = -math.inf
        for block in self._blocks():
            errors = self._errors(values, block)
            if count := int(errors.count_nonzero()):
                is_off = errors > self._allowed(block)
                differing, off = differing + count, off + int(is_off.sum())
                small += int((is_off & self._is_small(errors, values, block)).sum())
                excess = (errors - self._allowed(block)).masked_fill_(errors == 0, -math.inf)
                if (most := float(excess.max())) > largest:
                    largest, worst = most, self._start_of(block) + int(excess.argmax())
        overall = (differing - math.floor(self.tolerance.share * total)) / self._may_differ
        if small <= _MISSED_EDGES * (differing - off):
            off -= small
        return Comparison(total, off, overall=overall, worst=worst)

    def _is_off(self, got: torch.Tensor, block: Block) -> torch.Tensor:
        return self._errors(got, block) > self._allowed(block)

    def _errors(self, got: torch.Tensor, block: Block) -> torch.Tensor:
        errors = _steps_between(got[block], self._expected[block])
        return errors if self._exact is None else torch.minimum(errors, _steps_between(got[block], self._exact[block]))

    def _allowed(self, block: Block) -> torch.Tensor | float:
        return 0.0 if self._reach is None else _WITH_OTHER_NIBBLES * self._reach[block]

    def _is_small(self, errors: torch.Tensor, got: torch.Tensor, block: Block) -> torch.Tensor:
        """Finds the differences that an edge could make: one more step, one packed value, or another close index."""
        reach = torch.zeros_like(errors) if self._reach is None else self._reach[block]
        small = errors <= reach + 1
        if got.dtype.itemsize > 1:
            return small | (reach > 1)
        if got.dtype.is_floating_point:
            return small
        bits = got[block].view(torch.uint8) ^ self._expected[block].view(torch.uint8)
        return small | (bits & 0x0F == 0) | (bits & 0xF0 == 0)

    def _widening_steps(self) -> Iterator[bool]:
        precision: Precision
        for precision in ("float64", "own"):
            exact = self._run(precision)
            if exact is not None and 2 * (own := self._count_unlike(exact, self._expected)) <= max(exact.numel(), 2):
                break
        else:
            return
        self._exact, self._reach = exact.clone(), torch.zeros_like(exact, dtype=torch.float32)
        sizes = self._perturbation_sizes()
        moved = self._run(precision, Perturbation(sizes, seed=0))
        on_edges = 0 if moved is None else self._count_unlike(moved, self._exact)
        self._may_differ = _SHARE_OF_EDGES * on_edges + _PER_OWN * own + _ANY_FEW
        runs = self._jump_runs(precision, sizes)
        while moved is not None:
            for block in self._blocks():
                self._reach[block].clamp_(min=_steps_between(moved[block], self._exact[block]))
            yield True
            while self._latest.overall > 1:
                yield False
            moved = next(runs, None)
        yield True

    def _perturbation_sizes(self) -> dict[str, float]:
        if self.tolerance.relative:
            return dict.fromkeys([*DEFAULT_TOLERANCES, "float8"], self.tolerance.relative)
        return DEFAULT_TOLERANCES | {"float32": _FINE, "float8": DEFAULT_TOLERANCES["bfloat16"]}

    def _count_unlike(self, first: torch.Tensor, second: torch.Tensor) -> int:
        return sum(int(_steps_between(first[block], second[block]).count_nonzero()) for block in self._blocks())


def _steps_between(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    return (_as_steps(first) - _as_steps(second)).float().abs_()


def _as_steps(values: torch.Tensor) -> torch.Tensor:
    if values.is_floating_point():
        return _steps_of(values.dtype).to(values.device)[values.view(torch.uint8).int()]
    return values.long() if values.dtype.itemsize > 1 else values.short()


@cache
def _steps_of(dtype: torch.dtype) -> torch.Tensor:
    """Numbers the values of an 8-bit float in their order, by its bit patterns."""
    values = torch.arange(256, dtype=torch.uint8).view(dtype).float()
    steps = values.nan_to_num(0).unique(return_inverse=True)[1].float()
    far = values.nan_to_num(2 * _FAR_FROM_ANY_STEP, _FAR_FROM_ANY_STEP, -_FAR_FROM_ANY_STEP)
    return torch.where(values.isfinite(), steps, far).short()
