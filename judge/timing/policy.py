"""How precisely to time, and so how many calls to make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from judge.protocol.jobs import Job, PolicyName
from judge.results.measurement import Method, Samples
from judge.timing.statistics import estimate

MIN_CALLS = 20
_CALLS_OF_A_SLOW_ENTRY, _SLOW_CALLS_BUDGET_US = 6, 500_000
"""A slow entry gets as many calls as fit into that time, and at least so many."""
_SLOW_ROUNDS_BUDGET_S = 20.0
"""The same for all that a call takes, with drawing, moving and checking its tensors."""
_QUICK_CALLS, _LONG_ROUND_S = 10, 0.1
"""Quick timing makes at most so many calls if drawing, running and checking one takes longer than that."""
_UNPUBLISHED_BUDGET_S = 0.5
_FAR_SLOWER = 10
"""An entry that takes so many times the reference's time is timed quickly."""
MIN_SAMPLES = 2
"""Taken even if they run into the time limit."""
TRUSTED_SAMPLES = 64
"""With fewer, a tight interval may be luck."""
MAX_SAMPLES = 256
MAX_BATCH = 16
_BATCH_S = 0.25
_SAFETY = 2.0
_UNTIMED_CALLS, _UNTIMED_BUDGET_S = 3, 6.0
_FINEST_US = 0.032


@dataclass(frozen=True)
class Policy:
    budget_s: float
    """For the timed rounds, everything included."""
    readings: int
    """How many the verification timer takes."""
    calls: int = MIN_CALLS
    """How many are checked at the least."""


POLICIES: dict[PolicyName, Policy] = {"full": Policy(1.0, 12), "quick": Policy(0.1, 5)}


def policy_for(job: Job, entry: Samples, reference: Samples, round_s: float = 0.0) -> Policy:
    """Gives the job's policy. On a GPU it is cut down, most for a slow entry, unless the result is to be published."""
    policy, is_on_cpu = POLICIES[job.timing], entry.method in (Method.CPU, Method.CPU_UNGUARDED)
    if job.full_effort or is_on_cpu or not (entry.times_us and reference.times_us):
        return policy
    # The fastest, since a disturbance must not cost an entry its calls.
    entry_us = min(entry.times_us)
    if entry_us > _FAR_SLOWER * median(reference.times_us):
        policy = POLICIES["quick"]
    calls_that_fit = min(_SLOW_CALLS_BUDGET_US / entry_us, _SLOW_ROUNDS_BUDGET_S / max(round_s, 1e-6))
    most = _QUICK_CALLS if job.timing == "quick" and round_s > _LONG_ROUND_S else MIN_CALLS
    calls = min(max(int(calls_that_fit), _CALLS_OF_A_SLOW_ENTRY), most)
    # Entries that are compared need all the precision that there is.
    budget_s = policy.budget_s if job.seed_is_shared else min(policy.budget_s, _UNPUBLISHED_BUDGET_S)
    return replace(policy, budget_s=budget_s, calls=calls)


@dataclass(frozen=True)
class Progress:
    """How far the timed rounds have come."""

    calls: int
    samples: int
    is_settled: bool
    spent_s: float
    round_s: float
    """What one more call adds to `spent_s`."""
    entry_call_s: float
    """What one more call adds to the entry's clock."""
    entry_left_s: float
    limit_s: float


def is_settled(samples_us: Sequence[float], precision: float) -> bool:
    """Says whether more samples would add nothing, for a median that is wanted to within a share `precision`."""
    if len(samples_us) < TRUSTED_SAMPLES:
        return False
    return len(samples_us) >= MAX_SAMPLES or estimate(samples_us).is_within(precision, _FINEST_US)


def next_batch(policy: Policy, now: Progress) -> int:
    """Says how many more calls to make in one go. Zero ends the run."""
    owed, left_s = max(policy.calls - now.calls, 0), policy.budget_s - now.spent_s
    if now.samples >= MIN_SAMPLES and (((now.is_settled or left_s <= 0) and not owed) or now.spent_s >= now.limit_s):
        return 0
    round_s = max(now.round_s, 1e-6)
    wanted = max(owed, math.ceil(left_s / round_s), 1)
    affordable = math.floor(now.entry_left_s / (_SAFETY * max(now.entry_call_s, 1e-6)))
    # Short turns, so that a drift in the machine's speed falls on both models alike.
    size = min(wanted, affordable, MAX_BATCH, max(1, round(_BATCH_S / round_s)))
    return max(size, 1 if now.samples < MIN_SAMPLES else 0)


def wants_untimed_call(calls: int, spent_s: float, entry_call_s: float, entry_left_s: float) -> bool:
    """Says whether to go on under emulation, where a call may take a million times as long as on a GPU."""
    wanted = calls < (MIN_CALLS if spent_s < _UNTIMED_BUDGET_S else _UNTIMED_CALLS)
    return wanted and entry_left_s > _SAFETY * entry_call_s
