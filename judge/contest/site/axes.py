"""Chooses the vertical axis of a chart. Each function gives the ticks, and a function from a value to its height."""

import math
from collections.abc import Callable

LEFT, RIGHT = 16, 96
"""Where a chart's dates begin and end, in percent of its width."""
Axis = tuple[list[float], Callable[[float], float]]


def linear(highest: float) -> Axis:
    power = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if 4 * power * factor >= highest)
    ticks = [step * index for index in range(math.ceil(highest / step) + 1)]
    return ticks, lambda value: value / ticks[-1]


def logarithmic(lowest: float, highest: float) -> Axis:
    bottom, top = math.floor(math.log10(lowest)), math.ceil(math.log10(highest))
    ticks = [10.0**power for power in range(bottom, top + 1, math.ceil((top - bottom) / 5))]
    return ticks, lambda value: (math.log10(value) - bottom) / (top - bottom)
