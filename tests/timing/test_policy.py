"""The estimate of a time, and the rule for when to stop."""

import math
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from judge.results.measurement import Method, Samples
from judge.timing.policy import MAX_BATCH, POLICIES, TRUSTED_SAMPLES, Progress, is_settled, next_batch, policy_for
from judge.timing.statistics import estimate

FULL = POLICIES["full"]
BUDGET_S = FULL.budget_s
EARLY = Progress(
    calls=10, samples=5, is_settled=False, spent_s=0.01, round_s=1e-3, entry_call_s=1e-4, entry_left_s=59, limit_s=60
)


def job_with(timing="full", full_effort=False, seed_is_shared=False):
    return SimpleNamespace(timing=timing, full_effort=full_effort, seed_is_shared=seed_is_shared)


@pytest.mark.parametrize("count", [8, 20, 200])
def test_the_interval_holds_the_true_median_nineteen_times_in_twenty(count):
    draw = random.Random(count)
    estimates = [estimate([draw.expovariate(1) for _ in range(count)]) for _ in range(1000)]
    assert 0.935 <= sum(found.low <= math.log(2) <= found.high for found in estimates) / 1000 < 1
    assert all(found.low <= found.median <= found.high for found in estimates)


@pytest.mark.parametrize("count", [3, 30])
def test_outliers_do_not_move_the_median(count):
    assert estimate([5.0] * (count - count // 3) + [900.0] * (count // 3)).median == 5


def test_the_median_moves_by_less_than_a_tick():
    assert 1 < estimate([1.0] * 52 + [2.0] * 48).median < 1.5


@pytest.mark.parametrize("first_step", [0.0, 0.03, 0.06, 0.09, 0.12, 0.15])
def test_the_median_does_not_follow_the_steps_that_times_fall_on(first_step):
    draw = random.Random(0)
    true_us = [draw.gauss(4, 0.1) for _ in range(2000)] + [3.0, 5.0] * 50
    found = estimate([first_step + 0.16 * round((time - first_step) / 0.16) for time in true_us])
    assert found.median == pytest.approx(4, abs=0.01)
    assert found.low <= found.median <= found.high


@pytest.mark.parametrize(
    ("changes", "size"),
    [
        ({}, MAX_BATCH),
        ({"calls": 100, "samples": TRUSTED_SAMPLES}, MAX_BATCH),
        ({"is_settled": True, "calls": 100, "samples": TRUSTED_SAMPLES}, 0),
        ({"calls": 100, "samples": 95, "spent_s": BUDGET_S}, 0),
        ({"calls": 17, "spent_s": BUDGET_S}, 3),
        ({"round_s": 2.0}, 1),
        ({"calls": 100, "samples": 95, "spent_s": BUDGET_S - 0.0045}, 5),
        ({"entry_call_s": 1.0, "entry_left_s": 1.5}, 0),
        ({"entry_call_s": 1.0, "entry_left_s": 1.5, "samples": 1}, 1),
        ({"spent_s": 60.0}, 0),
    ],
)
def test_stopping(changes, size):
    assert next_batch(FULL, replace(EARLY, **changes)) == size


def test_quick_timing_stops_sooner():
    now = replace(EARLY, calls=100, samples=95, spent_s=0.3)
    assert (next_batch(FULL, now), next_batch(POLICIES["quick"], now)) == (MAX_BATCH, 0)


@pytest.mark.parametrize(
    ("samples", "settled"),
    [
        ([50.0] * 40, False),
        ([50.0] * 64, True),
        ([49.9, 50.1] * 50, True),
        ([49.0, 51.0] * 50, False),
        ([49.0, 51.0] * 128, True),
        ([4.0, 4.06] * 50, True),
        ([4.0, 4.09] * 50, False),
    ],
)
def test_a_time_is_settled_by_a_tight_interval_or_by_many_samples(samples, settled):
    assert is_settled(samples, 0.003) == settled


@pytest.mark.parametrize(
    ("entry_us", "method", "full_effort", "budget_s", "calls"),
    [
        (900, Method.SPAN, False, 0.5, 20),
        (900, Method.SPAN, True, 1.0, 20),
        (20_000, Method.SPAN, False, 0.1, 20),
        (50_000, Method.EVENTS, False, 0.1, 10),
        (424_000, Method.SPAN, False, 0.1, 6),
        (424_000, Method.SPAN, True, 1.0, 20),
        (424_000, Method.CPU, False, 1.0, 20),
    ],
)
def test_a_slow_entry_gets_less_effort_unless_it_is_published(entry_us, method, full_effort, budget_s, calls):
    job = job_with(full_effort=full_effort)
    policy = policy_for(job, Samples((entry_us, 9 * entry_us), method), Samples((100, 100), method))
    assert (policy.budget_s, policy.calls) == (budget_s, calls)


@pytest.mark.parametrize(
    ("round_s", "full_effort", "calls"), [(1, False, 20), (2, False, 10), (7, False, 6), (7, True, 20)]
)
def test_calls_that_take_long_to_check_are_fewer_unless_it_is_published(round_s, full_effort, calls):
    samples = Samples((3000, 3000), Method.SPAN)
    assert policy_for(job_with(full_effort=full_effort), samples, samples, round_s).calls == calls


@pytest.mark.parametrize(("round_s", "calls"), [(0.1, 20), (0.2, 10), (1, 10), (7, 6)])
def test_quick_timing_makes_fewer_calls_sooner(round_s, calls):
    samples = Samples((3000, 3000), Method.SPAN)
    assert policy_for(job_with("quick"), samples, samples, round_s).calls == calls


def test_entries_that_are_compared_get_the_whole_budget():
    samples = Samples((30, 30), Method.SPAN)
    assert policy_for(job_with(seed_is_shared=True), samples, samples).budget_s == BUDGET_S
