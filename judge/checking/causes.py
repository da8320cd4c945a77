"""Names the kind of a wrong output's error, where its numbers show one, and the setting that would allow it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

import torch

from judge.checking.bounds import Bounds, Comparison
from judge.checking.floats import FloatBounds
from judge.checking.outputs import flat, raw_bytes, sample_places

_SAMPLE, _FEWEST_FOR_A_PATTERN = 2**16, 8
_LOWER_PRECISIONS = (("float32", 1e-8, 1e-5), ("TF32 or half precision", 5e-5, 1e-3), ("bfloat16", 1e-3, 1e-2))
"""The range of median relative errors that each precision gives."""
_ROUNDING_WITHIN = 100
"""Rounding errors stay within so many times their median."""


def likely_cause(
    name: str, got: torch.Tensor, bounds: Bounds, comparison: Comparison, inputs: Sequence[torch.Tensor]
) -> Iterator[str]:
    """Yields lines for a rejection's message."""
    if comparison.misplaced:
        yield from _special_value(flat(got)[comparison.worst : comparison.worst + 1], bounds, comparison)
    elif isinstance(bounds, FloatBounds):
        yield from _factor_or_precision(flat(got), bounds, comparison)
    elif differ_among_ties(got, bounds.answer, inputs):
        yield "the indices differ only among ties: the values that they point to are equal"
        # Other calls have other numbers of ties.
        count = int((got != bounds.answer).sum())
        share = _rounded_up((2 * count + 6 * math.sqrt(count) + 4) / got.numel())
        advice = f"`tolerance: {{share: {share:g}}}` in problem.yaml would allow it, or " if share < 1 else ""
        yield f"{advice}break ties as the reference does"
    if name.startswith("input"):
        yield "if entries need not make this write, list the argument under `scratch` in problem.yaml"


def _special_value(value: torch.Tensor, bounds: Bounds, comparison: Comparison) -> Iterator[str]:
    if not math.isfinite(flat(bounds.answer)[comparison.worst].item()):
        return
    # The judge fills memory with these bits, and arithmetic gives its own NaN others.
    if bool((raw_bytes(value) == 0xFF).all()):
        yield "that NaN has the bits of memory that was never written: is that part of the output written?"
        if value.dtype == torch.bfloat16 and not value.is_cuda:
            yield "on a CPU, a NaN from an overflow has the same bits once it is cast to bfloat16"
    elif math.isnan(value.item()):
        yield "that NaN was computed, so the output was written: look for an overflow (inf - inf, inf / inf) or 0 / 0"
    else:
        yield "that infinity comes from an overflow or a division by zero"


def _factor_or_precision(got: torch.Tensor, bounds: FloatBounds, comparison: Comparison) -> Iterator[str]:
    places = sample_places(got, _SAMPLE)
    own, expected = got[places].double(), flat(bounds.answer)[places].double()
    ordinary = expected.isfinite() & (expected != 0)
    differs = ordinary & (own != expected)
    own, expected = own[differs], expected[differs]
    if len(own) < min(_FEWEST_FOR_A_PATTERN, comparison.total) or len(own) < 2:
        return
    ratios = own / expected
    factor, error = float(ratios.median()), float((ratios - 1).abs().median())
    is_widespread = 4 * len(own) >= int(ordinary.sum())
    spread = float((ratios - factor).abs().median())
    if is_widespread and 3 * spread < min(abs(factor - 1), abs(factor)):
        digits = max(3, 2 - math.floor(math.log10(abs(factor - 1))))
        yield f"they are off by a constant factor: about {factor:.{digits}g} times the expected values"
        return
    offset = float((own - expected).median())
    if is_widespread and 3 * float((own - expected - offset).abs().median()) < abs(offset):
        yield f"they are off by a constant: about {offset:+.3g}"
        return
    if len(own) < _FEWEST_FOR_A_PATTERN:
        return  # So few errors can be of any size by a bug too.
    typical = error * (float(expected.abs().median()) + abs(float(flat(bounds.answer)[comparison.worst])))
    if not is_widespread or comparison.error > _ROUNDING_WITHIN * typical or _neighbours_err_alike(got, bounds):
        return
    for precision, least, most in _LOWER_PRECISIONS:
        if least <= error < most and bounds.relative < 30 * most and error > torch.finfo(got.dtype).eps:
            yield f"its errors are of the size that {precision} gives, about {error:.1g} of each value"
            needed = _rounded_up(max(10 * error, bounds.relative * comparison.ratio))
            yield f"if that precision is intended, `tolerance: {needed:g}` in problem.yaml would allow it"


def _neighbours_err_alike(got: torch.Tensor, bounds: FloatBounds) -> bool:
    """Says whether errors mostly have the sign of the next one's, which rounding errors do not."""
    signs = (got[:_SAMPLE].double() - flat(bounds.answer)[:_SAMPLE].double()).sign()
    agreement = (signs[1:] * signs[:-1]).nan_to_num()
    return float(agreement.sum()) > 0.6 * int(agreement.count_nonzero())


def differ_among_ties(got: torch.Tensor, expected: torch.Tensor, inputs: Sequence[torch.Tensor]) -> bool:
    """Says whether two tensors of indices pick equal values from one of the inputs, along any of its dimensions."""
    if got.dtype not in (torch.int32, torch.int64) or not got.numel() or min(got.min(), expected.min()) < 0:
        return False
    highest = int(max(got.max(), expected.max()))
    for source in inputs:
        for values, axis in [(source.flatten(), 0), *((source, axis) for axis in range(source.dim()))]:
            if highest >= values.shape[axis]:
                continue
            # Shapes that do not fit, or a dtype that cannot be gathered.
            with suppress(RuntimeError, IndexError):
                if torch.equal(*(_picked(values, axis, indices.long()) for indices in (got, expected))):
                    return True
    return False


def _picked(values: torch.Tensor, axis: int, indices: torch.Tensor) -> torch.Tensor:
    if values.dim() == 1:
        return values[indices]
    return values.gather(axis, indices if indices.dim() == values.dim() else indices.unsqueeze(axis))


def _rounded_up(figure: float) -> float:
    """Rounds up to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(figure))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= figure)
