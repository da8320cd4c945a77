"""A median and its confidence interval, with no assumption about the distribution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

_Z_95 = 1.96
_SMOOTHED_FROM = 20


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float
    high: float

    def is_within(self, share: float, resolution: float) -> bool:
        return (self.high - self.low) / 2 <= max(share * self.median, resolution)


def estimate(samples: Sequence[float]) -> Estimate:
    """The interval is 95%, from order statistics. Under six samples it is their range, and less sure."""
    ordered = sorted(samples)
    # How many samples fall below the true median is binomial.
    outside = max(0, math.floor((len(ordered) + 1 - _Z_95 * math.sqrt(len(ordered))) / 2) - 1)
    # The mean of the middle few, because a clock's ticks would make a plain median jump by a whole tick.
    aside = max(outside, (len(ordered) - 1) * 9 // 20)
    middle = ordered[aside : len(ordered) - aside]
    centre = median(ordered) if len(ordered) < _SMOOTHED_FROM else min(max(fmean(middle), middle[0]), middle[-1])
    return Estimate(centre, ordered[outside], ordered[-1 - outside])
