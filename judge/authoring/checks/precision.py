"""Compares the reference with itself in float64 and in float16."""

from collections import Counter
from collections.abc import Iterator

import torch

from judge.authoring.checks.junk import sample
from judge.authoring.checks.subject import Subject
from judge.checking.floats import relative_tolerance
from judge.checking.outputs import flat
from judge.problems.settings import Tolerance
from judge.protocol.jobs import Finding
from judge.protocol.values import tensors

_FEWEST_DRAWS, _MOST_DRAWS, _ENOUGH_VALUES = 2, 20, 1000
_NOISE = 0.01


def rounding(subject: Subject) -> Iterator[Finding]:
    replica, tolerance = subject.reference.new_replica(precision="float64"), subject.oracle.checker.tolerance
    noisy: Counter[str] = Counter()
    counted: Counter[str] = Counter()
    inexact: set[str] = set()
    for _ in _enough_draws(counted):
        with subject.drawn(1) as (case,):
            if (output := subject.reference.ask(replica, case)) is None:
                break
            truths = subject.outputs(output)
            for name, answer in subject.outputs(case.answer).items():
                if name in truths and len(own := flat(answer)) == len(truth := flat(truths[name])):
                    errors = _relative_errors(own, truth)
                    relative = relative_tolerance(own.dtype, tolerance) if own.is_floating_point() else 0.0
                    noisy[name] += int((errors > max(_NOISE, 4 * relative)).sum())
                    counted[name] += len(errors)
                    if _is_inexact(errors, relative, tolerance):
                        inexact.add(name)
    if not counted:
        yield Finding(
            "rounding", "skipped", "the reference could not be run in float64, so its rounding error is unknown"
        )
    elif objections := list(_objections(noisy, counted, inexact)):
        yield from objections
    else:
        yield Finding("rounding", "passed", "the reference agrees with a float64 run")


def _objections(noisy: Counter[str], counted: Counter[str], inexact: set[str]) -> Iterator[Finding]:
    is_all_noise = all(2 * noisy[name] > total for name, total in counted.items() if total)
    for name, total in counted.items():
        if 2 * noisy[name] > total:
            message = f"{name} is mostly rounding noise: {noisy[name] / total:.0%} of it is far from a float64 run"
            advice = (
                "It says next to nothing about an entry. Remove what cancels or underflows, such as a bias before a "
                "normalisation, the mean of what was just normalised, or a long product."
            )
            yield Finding("rounding", "failed" if is_all_noise else "warning", message, advice)
        elif name in inexact:
            message = f"the reference is inexact: {name} differs from a float64 run by more than the tolerance"
            advice = (
                "Entries are allowed an error of that size too, so small bugs can pass. Compute it more exactly if "
                "you do not want that."
            )
            yield Finding("rounding", "warning", message, advice)


def half_precision(subject: Subject) -> Iterator[Finding]:
    reference = subject.reference
    replica = reference.new_replica(precision="float16")
    counted: Counter[str] = Counter()
    for _ in _enough_draws(counted):
        with subject.drawn(1) as (case,):
            given = (*tensors(case.inputs).values(), *tensors(reference.weights).values())
            is_narrow = all(value.dtype in ("float16", "bfloat16") for value in tensors(case.answer).values())
            if not any(value.dtype == "float32" for value in given) or (is_narrow and tensors(case.answer)):
                return
            if (output := reference.ask(replica, case)) is None:
                yield Finding("half_precision", "skipped", "the reference could not be run in float16")
                return
            halves = subject.outputs(output)
            for name, answer in subject.answers(case, {}).items():
                counted[name] += len(answer.values)
                if name not in halves or not answer.is_met_by(flat(halves[name]).to(answer.values.dtype)):
                    yield Finding("half_precision", "passed", "computing in float16 is not precise enough to pass")
                    return
            if subject.oracle.rerunner.failed:
                break  # Its process may have gone with it.
    advice = "If entries should not use float16, lower the tolerance or return values that need more precision."
    yield Finding("half_precision", "warning", "the problem is in float32, but computing in float16 passes too", advice)


def _enough_draws(counted: Counter[str]) -> Iterator[int]:
    """Counts calls until enough values have been compared. A small output says little in one call."""
    for number in range(_MOST_DRAWS):
        if number < _FEWEST_DRAWS or min(counted.values(), default=0) < _ENOUGH_VALUES:
            yield number


def _relative_errors(own: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Gives a sample's errors relative to the output's size. Zeros that both agree on say nothing, and are left out."""
    some, right = sample(own).double(), sample(truth).double()
    kept = some.isfinite() & right.isfinite() & ((some != 0) | (right != 0))
    errors, sizes = (some - right)[kept].abs(), right[kept].abs()
    shares = errors / (sizes + sizes.square().mean().sqrt())
    is_integer = not own.is_floating_point() and own.dtype != torch.bool
    # One step is a rounding edge, however small the value.
    return shares.where(errors > 1, shares.clamp(max=_NOISE)) if is_integer else shares


def _is_inexact(errors: torch.Tensor, relative: float, tolerance: Tolerance) -> bool:
    """Says whether too many errors exceed the tolerance. Every large output has a few on a rounding boundary."""
    return int((errors > relative).sum()) > (tolerance.share + 0.001) * len(errors)
