"""The tolerance rule for floating-point outputs. docs/tolerance.md gives it in words.

A value's unit of error is `tol * (|answer| + floor) + response`. Its response is how much it moves when the inputs
move by their own tolerance.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch

from judge.checking.bounds import SAMPLE, Bounds, Comparison, Rerun
from judge.checking.floor import Floor
from judge.checking.noise import find_noise, may_hold_noise
from judge.checking.outputs import Block, sample_places
from judge.problems.settings import DEFAULT_TOLERANCES, Tolerance
from judge.protocol.messages import Perturbation, Precision

_RELATIVE = {getattr(torch, name): relative for name, relative in DEFAULT_TOLERANCES.items()}
_TINY = {torch.float16: 2.0**-23}
_EIGHT_BIT_INPUTS = 2e-3
"""Tensor cores sum 8-bit products in about 14 bits."""
_WORST, _WORST_PER_OWN = 3.0, 24.0
_RMS, _RMS_IN_16_BITS, _RMS_IF_CHOSEN, _RMS_PER_OWN = 0.25, 0.35, 1.0, 2.0
_RMS_OF_FEW = 0.9
"""The rms of n values may be higher by this over the root of n."""
_COUNTED_UP_TO = 5.0
"""The cap on one error, as a multiple of the rms limit, so that a few values that jump do not decide the rms."""
_FACTOR, _FACTOR_PER_OWN, _STANDARD_ERRORS = 1.5, 4.0, 6.0
_MOST_OWN_ERROR = 0.02
_GROUP, _MOST_FROM_GROUP = 16, 30.0


def relative_tolerance(dtype: torch.dtype, tolerance: Tolerance) -> float:
    return _RELATIVE.get(dtype, torch.finfo(dtype).eps) if tolerance.relative is None else tolerance.relative


@dataclass(frozen=True)
class _Errors:
    """The errors of one block of values."""

    signed: torch.Tensor
    """The difference from the reference's answer or the exact one, whichever is nearer."""
    unit: torch.Tensor
    in_units: torch.Tensor
    misplaced: int = 0


class FloatBounds(Bounds):
    def __init__(
        self, answer: torch.Tensor, tolerance: Tolerance, rerun: Rerun, chunk: int, device: torch.device
    ) -> None:
        super().__init__(answer, tolerance, rerun, chunk, device)
        dtype = self._expected.dtype
        self.relative = relative_tolerance(dtype, tolerance)
        self._working = torch.float64 if dtype == torch.float64 else torch.float32
        self._tiny = _TINY.get(dtype, torch.finfo(dtype).smallest_normal)
        self._last_rounding = torch.finfo(dtype).eps / 2 if dtype.itemsize == 2 else 0.0
        self._rms = _RMS_IN_16_BITS if dtype.itemsize == 2 else _RMS
        if tolerance.relative is not None:
            self._rms = _RMS_IF_CHOSEN
        self._exact: torch.Tensor | None = None
        self._response: torch.Tensor | None = None
        self._own = 0.0
        """The rms of the reference's own errors, in units."""

    def compare(self, got: torch.Tensor) -> Comparison:
        values, total = self._as_matrix(got), self._expected.numel()
        most_rms = self._rms + _RMS_PER_OWN * self._own
        ceiling, largest, worst, worst_block = _COUNTED_UP_TO * most_rms, -1.0, 0, None
        off = misplaced = 0
        sums = values.new_zeros(5, dtype=torch.float64)
        for block in self._blocks():
            errors = self._errors(values, block)
            if not (most := float(errors.in_units.max())) <= self._limit:
                errors = self._with_special_values(errors, values, block)
                most = float(errors.in_units.max())
                off, misplaced = off + int((errors.in_units > self._limit).sum()), misplaced + errors.misplaced
            if most > largest:
                largest, worst, worst_block = most, int(errors.in_units.argmax()), block
                error, unit = torch.stack([errors.signed.view(-1)[worst], errors.unit.view(-1)[worst]]).abs().tolist()
            sums += self._sums(errors, values, block, ceiling)
        if worst_block is None:
            return Comparison(total)
        squares, counted, *for_factor = sums.tolist()
        squares -= min(off, math.floor(self.tolerance.share * total)) * min(ceiling, self._limit) ** 2
        rms = math.sqrt(max(squares, 0) / max(counted, 1))
        rms_limit = most_rms * (1 + _RMS_OF_FEW / self._rms / math.sqrt(max(counted, 1)))
        # A lone value's error is also the rms, whose limit is the lower one.
        limit = rms_limit if total == 1 else self._limit
        # The part of the error that is not counted in units is allowed on top.
        allowed = limit * unit + max(error - largest * unit, 0) if math.isfinite(error + unit) else 0.0
        return Comparison(
            total,
            off,
            misplaced,
            max(rms / rms_limit, self._factor_share(*for_factor)),
            self._start_of(worst_block) + worst,
            largest / limit,
            error,
            allowed,
        )

    def usual_allowance(self) -> tuple[float, float]:
        """Gives a relative and an absolute error that, added up, bound nearly every value as the bounds stand."""
        response = _quantile(self._sampled(self._response), 0.99)
        return self._limit * self.relative, self._limit * (self.relative * self._floor.level + response) + self._tiny

    @property
    def _limit(self) -> float:
        return _WORST + _WORST_PER_OWN * self._own

    @cached_property
    def _floor(self) -> Floor:
        return Floor(self._expected, self.relative, self._working, self._chunk)

    def _is_off(self, got: torch.Tensor, block: Block) -> torch.Tensor:
        return self._with_special_values(self._errors(got, block), got, block).in_units > self._limit

    def _errors(self, got: torch.Tensor, block: Block) -> _Errors:
        """Measures a block. The figures are NaN or infinite wherever either side is not finite."""
        own, expected = got[block].to(self._working), self._expected[block].to(self._working)
        signed, unit = own - expected, self._unit(expected, block)
        if self._exact is not None:
            from_exact = own - self._exact[block]
            signed = torch.where(from_exact.abs() < signed.abs(), from_exact, signed)
        in_units = signed.abs().sub_(self._tiny)
        if self._last_rounding:
            in_units.sub_(expected.abs(), alpha=self._last_rounding)
        return _Errors(signed, unit, in_units.clamp_(min=0).div_(unit))

    def _unit(self, expected: torch.Tensor, block: Block) -> torch.Tensor:
        unit = expected.abs().mul_(self.relative).add_(self._floor.at(block), alpha=self.relative).add_(self._tiny / 8)
        return unit if self._response is None else unit.add_(self._response[block])

    def _with_special_values(self, errors: _Errors, got: torch.Tensor, block: Block) -> _Errors:
        """Scores NaN and infinities: right where the reference has the same, and infinitely wrong elsewhere."""
        own, expected = got[block].to(self._working), self._expected[block].to(self._working)
        special = ~(own.isfinite() & expected.isfinite())
        unlike = special & (own != expected) & ~(own.isnan() & expected.isnan())
        in_units = errors.in_units.masked_fill_(special, 0).masked_fill_(unlike, math.inf)
        return _Errors(errors.signed.masked_fill_(special & ~unlike, 0), errors.unit, in_units, int(unlike.sum()))

    def _sums(self, errors: _Errors, got: torch.Tensor, block: Block, ceiling: float) -> torch.Tensor:
        """Sums up a block for the rms and for a constant factor. Masks and the like must not water them down."""
        in_units = errors.in_units.clamp_(max=min(ceiling, self._limit)).view(-1)
        squares = torch.dot(in_units, in_units)
        if self._response is None:
            return torch.stack([squares, errors.signed.count_nonzero(), *[squares.new_zeros(())] * 3])
        expected = self._expected[block].to(self._working)
        differs = (got[block].to(self._working) != expected) & expected.isfinite()
        # A value that is smaller than its own unit of error says nothing about a factor.
        weights = torch.where(differs & (expected.abs() > errors.unit), expected / errors.unit, 0)
        products = (errors.signed / errors.unit).nan_to_num_(0, 0, 0).clamp_(-self._limit, self._limit).mul_(weights)
        counted = (differs | (self._response[block] > 0)).sum()
        return torch.stack([squares, counted, products.sum(), products.square().sum(), weights.square().sum()])

    def _factor_share(self, products: float, squared_products: float, squared_weights: float) -> float:
        """Measures a common factor against the plain tolerance, since rounding errors have both signs."""
        if not abs(products) > _STANDARD_ERRORS * math.sqrt(squared_products) or not self.relative:
            return 0.0
        return abs(products) / squared_weights / (_FACTOR * self.relative * (1 + _FACTOR_PER_OWN * self._own))

    def _widening_steps(self) -> Iterator[bool]:
        sizes = self._perturbation_sizes()
        wide: Precision = "float64" if self._expected.dtype.itemsize > 2 else "float32"
        precision = next((each for each in (wide, "own") if self._start_with(each, sizes)), None)
        if precision is None:
            return
        yield True
        # Where a value has few neighbours, it takes more runs to know its response.
        count = max(2, 2 * _GROUP // max(self._expected.numel(), 2))
        for number in range(1, count):
            self._add_response(self._run(precision, Perturbation(sizes, number)), weight=1 / (number + 1))
            yield True
        if self._allow_noise([Perturbation(sizes, number) for number in range(count)]):
            yield True
        runs = self._jump_runs(precision, sizes)
        while True:
            while self._latest.overall > 1:
                yield False
            if (moved := next(runs, None)) is None:
                return
            self._allow_jumps(moved)
            yield True

    def _perturbation_sizes(self) -> dict[str, float]:
        """Says how far each input moves: by the tolerance of its dtype, or by this output's if that is less."""
        if self.tolerance.relative is not None:
            return dict.fromkeys([*DEFAULT_TOLERANCES, "float8"], self.relative)
        sizes = {dtype: min(relative, self.relative) for dtype, relative in DEFAULT_TOLERANCES.items()}
        return sizes | {"float8": max(self.relative, _EIGHT_BIT_INPUTS)}

    def _start_with(self, precision: Precision, sizes: dict[str, float]) -> bool:
        """Takes the exact answer and a first response in that precision. False if it computes something else."""
        if (found := self._run(precision)) is None:
            return False
        exact = torch.empty_like(self._expected, dtype=self._working)
        for block in self._blocks():
            wide, expected = found[block].to(self._working), self._expected[block].to(self._working)
            exact[block] = torch.where(wide.isfinite() & expected.isfinite(), wide, expected)
        self._exact, self._response = exact, torch.zeros_like(exact)
        self._add_response(self._run(precision, Perturbation(sizes, seed=0)), weight=1.0)
        if self._own * self.relative <= _MOST_OWN_ERROR:
            return True
        self._exact, self._response, self._own = None, None, 0.0
        return False

    def _add_response(self, moved: torch.Tensor | None, weight: float) -> None:
        if moved is None or self._response is None:
            return
        for block in self._blocks():
            change = self._change(moved, block)
            # One run can miss a value's response, so its neighbours help. They must not impose their own scale.
            response = torch.minimum(_group_means(change), change * _MOST_FROM_GROUP)
            self._response[block].lerp_(response, weight)
        self._own = self._own_error()

    def _allow_noise(self, perturbations: Sequence[Perturbation]) -> bool:
        """Widens the bounds of the values that are zero in exact arithmetic. False if there are none."""
        expected, exact, response = map(self._sampled, (self._expected, self._exact, self._response))
        if self._response is None or not may_hold_noise(expected, (expected - exact).abs() + response):
            return False
        own, wide = [], []
        for perturbation in (None, *perturbations):  # A copy must make a call before it can repeat it.
            own.append(self._sampled(self._run("own", perturbation)))
            wide.append(self._sampled(last := self._run("float64", perturbation)))
        if last is None or (noise := find_noise(own, wide, self.relative)) is None:
            return False
        for block in self._blocks():
            self._response[block].clamp_(min=(last[block].abs() < noise.below).to(self._working).mul_(noise.unit))
        self._own = self._own_error()
        return True

    def _allow_jumps(self, moved: torch.Tensor) -> None:
        assert self._response is not None
        for block in self._blocks():
            self._response[block].clamp_(min=self._change(moved, block).mul_(1.1 / self._limit))

    def _change(self, moved: torch.Tensor, block: Block) -> torch.Tensor:
        assert self._exact is not None
        return (moved[block].to(self._working) - self._exact[block]).abs_().nan_to_num_(0, 0)

    def _own_error(self) -> float:
        """Measures the rms of the reference's errors in units, without the few values that jumped."""
        expected, exact, response = map(self._sampled, (self._expected, self._exact, self._response))
        units = self.relative * expected.abs() + self.relative * self._floor.level + response + self._tiny
        errors = ((expected - exact).abs() / units)[expected.isfinite() & ((response > 0) | (expected != exact))]
        return float(errors.clamp(max=4 * _quantile(errors, 0.9)).square().mean().sqrt()) if len(errors) else 0.0

    def _sampled(self, matrix: torch.Tensor | None) -> torch.Tensor:
        places = sample_places(self._expected.view(-1), SAMPLE)
        if matrix is None:
            return torch.zeros_like(self._expected.view(-1)[places], dtype=torch.float64)
        return matrix.view(-1)[places].double()


def _group_means(changes: torch.Tensor) -> torch.Tensor:
    """Replaces each change by the mean of its group of neighbours in memory, leaving out those that did not move."""
    groups = torch.nn.functional.pad(changes.reshape(-1), (0, -changes.numel() % _GROUP)).view(-1, _GROUP)
    means = groups.sum(1, keepdim=True) / (groups > 0).sum(1, keepdim=True).clamp_(min=1)
    return means.expand_as(groups).reshape(-1)[: changes.numel()].view_as(changes)


def _quantile(values: torch.Tensor, share: float) -> float:
    return float(values.sort().values[math.ceil(share * (len(values) - 1))]) if len(values) else 0.0
