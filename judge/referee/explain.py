"""Says where a wrong output is wrong."""

import math

import torch

from judge.referee.tolerance import Comparison, Difference


def explain(name: str, shape: tuple[int, ...], difference: Difference, comparison: Comparison, share: float) -> str:
    got, expected = difference.got[comparison.worst].item(), difference.centre[comparison.worst].item()
    digits = 16 if difference.got.dtype == torch.float64 else 7
    values = f"got {_number(got, digits)}, expected {_number(expected, digits)}"
    if comparison.allowed:
        values += f", allowed ±{comparison.allowed:.2g}"
    if comparison.total == 1:
        return f"{name}: {values}"
    counted = f"{comparison.off:,} of {comparison.total:,} values {'is' if comparison.off == 1 else 'are'} off"
    if share:
        counted += f" ({math.floor(share * comparison.total):,} may be, if finite)"
    place = [int(axis) for axis in _coordinates(torch.tensor(comparison.worst), shape)]
    lines = [f"{name}: {counted}", f"worst at {place}: {values}"]
    return "\n".join(lines + _patterns(shape, difference) if comparison.off > 1 else lines)


def _coordinates(indices: torch.Tensor, shape: tuple[int, ...]) -> list[torch.Tensor]:
    # Not torch.unravel_index, whose first use imports SymPy and takes seconds.
    return [indices // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)]


def _number(value: float, digits: int) -> str:
    return repr(float(f"{value:.{digits}g}")) if isinstance(value, float) else str(value)


def _patterns(shape: tuple[int, ...], difference: Difference) -> list[str]:
    lows, highs = list(shape), [-1] * len(shape)
    blank = True
    for indices in difference.off_indices():
        for axis, coordinates in enumerate(_coordinates(indices, shape)):
            lows[axis] = min(lows[axis], int(coordinates.min()))
            highs[axis] = max(highs[axis], int(coordinates.max()))
        values = difference.got[indices].double()
        blank = blank and bool(((values == 0) | values.isnan()).all())
    found = []
    region = [_range(low, high, size) for low, high, size in zip(lows, highs, shape, strict=True)]
    if set(region) != {":"}:
        at_end = any(
            low > 0.9 * (size - 1) and high == size - 1 for low, high, size in zip(lows, highs, shape, strict=True)
        )
        found.append(f"all of them are in [{', '.join(region)}]{': is the tail of the loop handled?' * at_end}")
    if blank:
        found.append("each of them is zero or NaN: is that part of the output ever written?")
    return found


def _range(low: int, high: int, size: int) -> str:
    if (low, high) == (0, size - 1):
        return ":"
    return str(low) if low == high else f"{low}:{high + 1}"
