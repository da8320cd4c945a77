"""The tolerance rule, as pure functions of tensors.

With `scale(t) = |t| + rms(t)`, a value passes if `|got - centre| <= relative * scale(centre) + tiny`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch

from judge.workspace.settings import DEFAULT_TOLERANCES

_RELATIVE = {getattr(torch, name): relative for name, relative in DEFAULT_TOLERANCES.items()}
_TINY = {torch.float16: 2.0**-23}
OWN_ERROR_WEIGHT = 8
MAX_OWN_ERROR = 0.01
_OWN_ERROR_QUANTILE = 0.999
_OWN_ERROR_SAMPLE = 2**20


@dataclass(frozen=True)
class Bound:
    relative: float
    tiny: float

    def widened(self, own_error: float) -> "Bound":
        return Bound(self.relative + OWN_ERROR_WEIGHT * own_error, self.tiny)


@dataclass(frozen=True)
class Comparison:
    total: int
    off: int = 0
    """Values past the bound, the misplaced ones among them."""
    misplaced: int = 0
    """Values where one side is NaN or infinite, and the other is not the same."""
    worst: int = 0
    """The flat index of the value furthest past its bound, or nearest to it."""
    ratio: float = 0.0
    """That value's error as a share of what it is allowed."""
    allowed: float = 0.0

    def passes(self, share: float) -> bool:
        return not self.misplaced and self.off <= share * self.total


def bound_for(dtype: torch.dtype, relative: float | None) -> Bound:
    limits = torch.finfo(dtype)
    default = _RELATIVE.get(dtype, limits.eps)
    return Bound(default if relative is None else relative, _TINY.get(dtype, limits.smallest_normal))


def as_reals(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def rms(values: torch.Tensor, chunk: int) -> float:
    """Of the finite values of a flat tensor."""
    norms = torch.stack([torch.linalg.vector_norm(part) for part in _parts(values, chunk, _working_dtype(values))])
    plain = math.hypot(*norms.tolist()) / math.sqrt(values.numel())
    if 1e-15 < plain < 1e15:
        return plain
    # Some are not finite, or their squares overflow or vanish.
    largest = max(float(part.nan_to_num(0, 0, 0).abs().max()) for part in _parts(values, chunk, torch.float64))
    squares = count = 0.0
    for part in _parts(values, chunk, torch.float64):
        count += int(part.isfinite().sum())
        squares += float((part.nan_to_num(0, 0, 0) / (largest or 1)).square().sum())
    return largest * math.sqrt(squares / max(count, 1))


class Difference:
    """Two flat tensors of one length, compared a chunk at a time. Without a bound they must be equal."""

    def __init__(self, got: torch.Tensor, centre: torch.Tensor, bound: Bound | None, chunk: int) -> None:
        self.got, self.centre = got, centre
        self._bound = bound
        self._chunk = chunk
        self._floor = bound.relative * rms(centre, chunk) + bound.tiny if bound and centre.numel() else 0.0

    def compare(self) -> Comparison:
        off = misplaced = worst = 0
        ratio = 0.0
        for start in range(0, self.centre.numel(), self._chunk):
            ratios = self._plain_ratios(start)
            largest = float(ratios.max())
            if not largest <= 1:
                ratios, unlike = self._ratios(start)
                off, misplaced = off + int((ratios > 1).sum()), misplaced + unlike
                largest = float(ratios.max())
            if largest > ratio:
                ratio, worst = largest, start + int(ratios.argmax())
        return Comparison(self.centre.numel(), off, misplaced, worst, ratio, self._allowed_at(worst))

    def off_indices(self) -> Iterator[torch.Tensor]:
        for start in range(0, self.centre.numel(), self._chunk):
            if (indices := (self._ratios(start)[0] > 1).nonzero().flatten()).numel():
                yield indices + start

    def _allowed_at(self, index: int) -> float:
        if self._bound is None or not self.centre.numel():
            return 0.0
        centre = abs(float(self.centre[index]))
        return self._bound.relative * centre + self._floor if math.isfinite(centre) else 0.0

    def _pair(self, start: int) -> tuple[torch.Tensor, torch.Tensor]:
        got, centre = self.got[start : start + self._chunk], self.centre[start : start + self._chunk]
        if self._bound is None:
            return got, centre
        return got.to(_working_dtype(centre)), centre.to(_working_dtype(centre))

    def _plain_ratios(self, start: int) -> torch.Tensor:
        """NaN or infinite wherever either side is not finite."""
        got, centre = self._pair(start)
        if self._bound is None:
            return torch.where(got != centre, math.inf, 0.0)
        return (got - centre).abs_().div_(centre.abs().mul_(self._bound.relative).add_(self._floor))

    def _ratios(self, start: int) -> tuple[torch.Tensor, int]:
        ratios = self._plain_ratios(start)
        if self._bound is None:
            return ratios, 0
        got, centre = self._pair(start)
        special = ~(got.isfinite() & centre.isfinite())
        unlike = special & (got != centre) & ~(got.isnan() & centre.isnan())
        return ratios.masked_fill_(special, 0).masked_fill_(unlike, math.inf), int(unlike.sum())


def truth_where_finite(truth: torch.Tensor, reference: torch.Tensor, chunk: int) -> torch.Tensor:
    """The float64 answer, with the reference's NaN and infinities, which an entry must reproduce."""
    if all(bool(part.isfinite().all()) for part in _parts(reference, chunk, _working_dtype(reference))):
        return truth
    reference = reference.to(truth.dtype)
    return torch.where(reference.isfinite(), truth, reference)


def own_error(reference: torch.Tensor, truth: torch.Tensor, chunk: int) -> float | None:
    """How inexact the reference itself is, or None if it is too inexact to be given the benefit."""
    spread = rms(truth, chunk)
    places = sample_places(truth, _OWN_ERROR_SAMPLE)
    reference, truth = reference[places].double(), truth[places].double()
    errors = ((reference - truth).abs() / (truth.abs() + spread))[reference.isfinite()]
    if not errors.numel():
        return None
    own = float(torch.quantile(errors, _OWN_ERROR_QUANTILE))
    return own if own <= MAX_OWN_ERROR else None


def sample_places(values: torch.Tensor, most: int) -> torch.Tensor | slice:
    """The same for all flat tensors of one length. Not a stride, which could fall on one column."""
    if values.numel() <= most:
        return slice(None)
    generator = torch.Generator(values.device).manual_seed(0)
    return torch.randint(values.numel(), (most,), generator=generator, device=values.device)


def _working_dtype(tensor: torch.Tensor) -> torch.dtype:
    return torch.float64 if tensor.dtype == torch.float64 else torch.float32


def _parts(values: torch.Tensor, chunk: int, dtype: torch.dtype) -> Iterator[torch.Tensor]:
    return (part.to(dtype) for part in values.split(chunk))
