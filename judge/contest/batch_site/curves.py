"""Lays out the chart of `fast_p` against p, in percentages of its width and height."""

import math
from dataclasses import dataclass

import pandas as pd

from judge.batch.report import Comparison, Run

_WIDEST_AXIS = (-4, 6)
"""The powers of two between which p is drawn at most, so that one outlier does not squeeze the rest."""
_MOST_LABELS = 7


@dataclass(frozen=True)
class Curve:
    number: int
    """The run's place in the comparison, which picks its colour."""
    name: str
    path: str
    """SVG path data."""


@dataclass(frozen=True)
class Chart:
    curves: list[Curve]
    labels: list[tuple[str, float]]
    """Each labelled p, with its x."""
    reference_x: float
    """Where p is 1."""


def fast_p_chart(comparison: Comparison, strict: bool = False) -> Chart:
    """Gives a curve for each timed run. It steps down at each problem's speedup, and p is on a logarithmic axis."""
    exponents = [math.log2(speedup) for run in comparison.runs for speedup in run.speedups.dropna()]
    low = max(math.ceil(min([0, *exponents])) - 1, _WIDEST_AXIS[0])
    high = min(math.floor(max([0, *exponents])) + 1, _WIDEST_AXIS[1])

    def x_of(p: float) -> float:
        return round(100 * min(max((math.log2(p) - low) / (high - low), 0), 1), 2)

    curves = []
    for number, run in enumerate(comparison.runs):
        speedups, problems = _scored(run, strict)
        if run.timed and problems:
            heights = [round(100 - 100 * faster / problems, 2) for faster in range(len(speedups), -1, -1)]
            steps = "".join(f"H{x_of(p)}V{y}" for p, y in zip(speedups, heights[1:], strict=True) if p <= 2**high)
            curves.append(Curve(number, run.name, f"M0 {heights[0]}{steps}H100"))
    every = math.ceil((high - low + 1) / _MOST_LABELS)
    labelled = (2.0**exponent for exponent in range(low, high + 1) if exponent % every == 0)
    return Chart(curves, [(f"{p:g}" if p >= 0.5 else f"1/{1 / p:g}", x_of(p)) for p in labelled], x_of(1))


def _scored(run: Run, strict: bool) -> tuple["pd.Series[float]", int]:
    """Gives the speedups that count, in rising order, and the number of problems that they are a share of."""
    if strict:
        return run.strict_speedups.dropna().sort_values(), run.score.problems - len(run.score.junk_problems)
    return run.speedups.dropna().sort_values(), run.score.problems
