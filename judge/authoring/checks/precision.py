"""Compares the reference with itself in float64 and in float16."""

from collections import Counter
from collections.abc import Iterator

import torch

from judge.authoring.checks.junk import sample
from judge.authoring.checks.subject import Subject
from judge.protocol.jobs import Finding
from judge.protocol.values import Location, place_name, tensors
from judge.referee.checker import Checker, flat
from judge.referee.tolerance import MAX_OWN_ERROR, Difference, bound_for, rms, truth_where_finite

_FEWEST_DRAWS, _MOST_DRAWS, _ENOUGH_VALUES = 2, 20, 1000


def rounding(subject: Subject) -> Iterator[Finding]:
    twin, checker = subject.reference.new_twin(precision="rerounded"), subject.oracle.checker
    noisy: Counter[Location] = Counter()
    counted: Counter[Location] = Counter()
    inexact: set[Location] = set()
    for _ in _enough_draws(counted):
        with subject.drawn(1) as (case,):
            if (output := subject.reference.ask(twin, case)) is None:
                break
            truths = subject.outputs(output)
            for location, answer in subject.outputs(case.answer).items():
                if location in truths and len(own := flat(answer)) == len(truth := flat(truths[location])):
                    truth = truth_where_finite(truth.double(), own, checker.chunk) if own.is_floating_point() else truth
                    off, total = _noise(own, truth, checker)
                    noisy[location], counted[location] = noisy[location] + off, counted[location] + total
                    if not _is_exact(own, truth, checker):
                        inexact.add(location)
    if not counted:
        yield Finding("rounding", "skipped", "no float64 run could be made to compare with, so its error is unknown")
    elif objections := list(_objections(noisy, counted, inexact)):
        yield from objections
    else:
        yield Finding("rounding", "passed", "the reference agrees with a float64 run")


def _objections(noisy: Counter[Location], counted: Counter[Location], inexact: set[Location]) -> Iterator[Finding]:
    for location, total in counted.items():
        name = place_name("output", location)
        if 2 * noisy[location] > total:
            message = f"{name} is mostly rounding noise: {noisy[location] / total:.0%} of it is far from a float64 run"
            advice = (
                "Only the reference's own order of operations gives that. Remove the step that cancels or underflows, "
                "such as the mean of what was just normalised, or a long product."
            )
            yield Finding("rounding", "failed", message, advice)
        elif location in inexact:
            message = f"the reference is inexact: {name} differs from a float64 run by more than the tolerance"
            advice = (
                "Right entries may be rejected. Compute it more exactly, or set `tolerance` in problem.yaml, with a "
                "`share` if the output jumps or holds integers."
            )
            yield Finding("rounding", "warning", message, advice)


def half_precision(subject: Subject) -> Iterator[Finding]:
    reference = subject.reference
    twin, exact = reference.new_twin(precision="float16"), reference.new_twin(precision="float64")
    counted: Counter[Location] = Counter()
    for _ in _enough_draws(counted):
        with subject.drawn(1) as (case,):
            given = (*tensors(case.inputs).values(), *tensors(reference.weights).values())
            if not any(value.dtype == "float32" for value in given):
                return
            if (output := reference.ask(twin, case)) is None:
                yield Finding("half_precision", "skipped", "no float16 run could be made")
                return
            halves = subject.outputs(output)
            for location, answer in subject.answers(case, exact).items():
                counted[location] += len(answer.values)
                if location not in halves or not answer.is_met_by(flat(halves[location]).to(answer.values.dtype)):
                    yield Finding("half_precision", "passed", "the reference in float16 fails")
                    return
            if exact.broken:
                break  # Its process may have gone with it.
    advice = "An entry may then use float16 too. If that is not meant, lower the tolerance or return finer values."
    yield Finding("half_precision", "warning", "the problem is in float32, and the reference in float16 passes", advice)


def _enough_draws(counted: Counter[Location]) -> Iterator[int]:
    """An output of few values says little on one draw."""
    for number in range(_MOST_DRAWS):
        if number < _FEWEST_DRAWS or min(counted.values(), default=0) < _ENOUGH_VALUES:
            yield number


def _noise(own: torch.Tensor, truth: torch.Tensor, checker: Checker) -> tuple[int, int]:
    """In a sample, the values that are far off, and all that could be. Zeros that both agree on say nothing."""
    some, right = sample(own).double(), sample(truth).double()
    scale = right.abs() + rms(truth, checker.chunk)
    if own.is_floating_point():
        allowed = max(MAX_OWN_ERROR, 4 * bound_for(own.dtype, checker.tolerance.relative).relative) * scale
    else:
        allowed = (MAX_OWN_ERROR * scale).clamp(min=int(own.dtype != torch.bool))
    return int(((some - right).abs() > allowed).sum()), int((some.isfinite() & ((some != 0) | (right != 0))).sum())


def _is_exact(own: torch.Tensor, truth: torch.Tensor, checker: Checker) -> bool:
    bound = bound_for(own.dtype, checker.tolerance.relative) if own.is_floating_point() else None
    return Difference(own, truth, bound, checker.chunk).compare().passes(checker.tolerance.share)
