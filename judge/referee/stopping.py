"""When to stop calling."""

import math
from dataclasses import dataclass

MIN_CALLS = 20
MIN_SAMPLES = 2
"""Taken even if they run into the time limit."""
TRUSTED_SAMPLES = 64
"""With fewer, a tight interval may be luck."""
BUDGET_S = 0.65
MAX_BATCH = 32
_BATCH_S = 0.25
_SAFETY = 2.0


@dataclass(frozen=True)
class Standing:
    calls: int
    samples: int
    tight: bool
    """Both intervals are as narrow as wanted."""
    spent_s: float
    """On timed rounds, everything included."""
    round_s: float
    """What one more call adds to that."""
    entry_call_s: float
    """What one more call adds to the entry's clock."""
    entry_left_s: float
    limit_s: float


def next_batch(now: Standing) -> int:
    """How many more calls to make in one go. Zero ends the run."""
    owed = max(MIN_CALLS - now.calls, 0)
    if now.samples >= MIN_SAMPLES:
        settled = (now.tight and now.samples >= TRUSTED_SAMPLES) or now.spent_s >= BUDGET_S
        if (settled and not owed) or now.spent_s >= now.limit_s:
            return 0
    affordable = math.floor(now.entry_left_s / (_SAFETY * max(now.entry_call_s, 1e-6)))
    # Short turns, so that a drift in the machine's speed falls on both models alike.
    size = min(MAX_BATCH, max(1, round(_BATCH_S / max(now.round_s, 1e-6))), affordable)
    if now.spent_s >= BUDGET_S:
        size = min(size, max(owed, 1))
    else:
        size = min(size, max(owed, math.ceil((BUDGET_S - now.spent_s) / max(now.round_s, 1e-6))))
    return max(size, 1 if now.samples < MIN_SAMPLES else 0)
