"""A median and its confidence interval, with no assumption about the distribution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

_Z_95 = 1.96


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
    return Estimate(median(ordered), ordered[outside], ordered[-1 - outside])
