"""Says where a wrong output is wrong."""

import math
from collections.abc import Iterable, Iterator, Sequence

import torch

from judge.checking.bounds import Bounds, Comparison
from judge.checking.causes import likely_cause
from judge.checking.outputs import SHORTEST_LINE, as_reals, flat


def explain(
    name: str, got: torch.Tensor, bounds: Bounds, comparison: Comparison, inputs: Sequence[torch.Tensor]
) -> str:
    """Puts a failed comparison into words: what is off, where, and the likely cause."""
    values, shape = flat(got), tuple(as_reals(bounds.answer).shape)
    digits = 16 if values.dtype == torch.float64 else 7
    own, expected = (_number(each[comparison.worst].item(), digits) for each in (values, flat(bounds.answer)))
    worst = f"got {own}, expected {expected}"
    if comparison.allowed and comparison.ratio > 1:
        worst += f", allowed ±{comparison.allowed:.2g}"
    if name.startswith("input"):
        name += ", which the reference writes to"
    if comparison.total == 1:
        lines = [f"{name}: {worst}"]
    else:
        place = [int(axis) for axis in _coordinates(torch.tensor(comparison.worst), shape)]
        lines = [f"{name}: {_extent(comparison, bounds.tolerance.share)}", f"worst at {place}: {worst}"]
    if comparison.off > 1:
        lines += _patterns(shape, values, bounds.off_indices(got))
    return "\n".join([*lines, *likely_cause(name, got, bounds, comparison, inputs)])


def _extent(comparison: Comparison, share: float) -> str:
    may_be_off = math.floor(share * comparison.total)
    if comparison.off <= may_be_off and not comparison.misplaced:
        return f"taken together, its values are off by {comparison.overall:.3g} times what rounding can explain"
    counted = f"{comparison.off:,} of {comparison.total:,} values {'is' if comparison.off == 1 else 'are'} off"
    return f"{counted} (the problem allows {may_be_off:,}, if they are finite)" if share else counted


def _coordinates(indices: torch.Tensor, shape: tuple[int, ...]) -> list[torch.Tensor]:
    # Not torch.unravel_index, whose first use imports SymPy and takes seconds.
    return [indices // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]


def _number(value: float, digits: int) -> str:
    return repr(float(f"{value:.{digits}g}")) if isinstance(value, float) else str(value)


def _patterns(shape: tuple[int, ...], got: torch.Tensor, off_indices: Iterable[torch.Tensor]) -> Iterator[str]:
    lows, highs = list(shape), [-1] * len(shape)
    all_zero = True
    for indices in off_indices:
        for axis, coordinates in enumerate(_coordinates(indices, shape)):
            lows[axis] = min(lows[axis], int(coordinates.min()))
            highs[axis] = max(highs[axis], int(coordinates.max()))
        all_zero = all_zero and not got[indices].double().any()
    axes = list(zip(lows, highs, shape, strict=True))
    region = [_range(*axis) for axis in axes]
    if set(region) != {":"}:
        at_end = any(size >= SHORTEST_LINE and low > 0.9 * (size - 1) and high == size - 1 for low, high, size in axes)
        yield f"all of them are in [{', '.join(region)}]{': is the tail of the loop handled?' if at_end else ''}"
    if all_zero:
        yield "each of them is zero: is that part of the output ever written?"


def _range(low: int, high: int, size: int) -> str:
    if (low, high) == (0, size - 1):
        return ":"
    return str(low) if low == high else f"{low}:{high + 1}"
