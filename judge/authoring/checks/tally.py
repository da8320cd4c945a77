"""Counts how often a trivial answer has passed, and decides when that rate is known well enough."""

import math
from collections.abc import Collection
from dataclasses import dataclass

ALLOWED_RATE = 1 / 20
FEWEST_DRAWS, USUAL_DRAWS, MOST_DRAWS = 20, 60, 400
_USUAL_S, _LONGEST_S = 3.0, 60.0
_FEWEST_QUICK_DRAWS, _USUAL_QUICK_S = 5, 0.5
# Wald's sequential test, between two rates that ALLOWED_RATE lies midway between.
_LOW_RATE, _HIGH_RATE = 0.02, 0.1
_ODDS_TO_CLEAR, _ODDS_TO_FAIL = 20, 1000


@dataclass
class Tally:
    passes: int = 0
    draws: int = 0

    def add(self, passed: bool) -> None:
        self.passes, self.draws = self.passes + passed, self.draws + 1

    @property
    def is_too_high(self) -> bool:
        return self.passes > ALLOWED_RATE * self.draws

    @property
    def is_in_doubt(self) -> bool:
        """Whether it has passed, and chance could have put it on this side of the allowed rate."""
        per_pass, per_miss = math.log(_HIGH_RATE / _LOW_RATE), math.log((1 - _HIGH_RATE) / (1 - _LOW_RATE))
        log_odds = self.passes * per_pass + (self.draws - self.passes) * per_miss
        return self.passes > 0 and -math.log(_ODDS_TO_CLEAR) < log_odds < math.log(_ODDS_TO_FAIL)


def wants_more(draws: int, spent_s: float, tallies: Collection[Tally], is_quick: bool = False) -> bool:
    """Says whether to try another draw. A quick check may miss an answer that passes only now and then."""
    fewest, usual_s = (_FEWEST_QUICK_DRAWS, _USUAL_QUICK_S) if is_quick else (FEWEST_DRAWS, _USUAL_S)
    if draws < fewest or (draws < USUAL_DRAWS and spent_s < usual_s):
        return True
    if any(tally.is_too_high and not tally.is_in_doubt for tally in tallies):
        return False  # The problem fails, whatever the others come to.
    return draws < MOST_DRAWS and spent_s < _LONGEST_S and any(tally.is_in_doubt for tally in tallies)
