"""Computes `fast_p`, pass@k and the other scores of one level of one run, from its rows of the entry table."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from statistics import geometric_mean

import pandas as pd

from judge.batch.outcomes import ACCEPTED, MISSING, NEEDS_A_SOUND_REFERENCE, UNJUDGED

THRESHOLDS = (0.0, 0.5, 0.8, 1.0, 1.5, 2.0)
_USUAL_K = (1, 5, 10, 100)


@dataclass(frozen=True, kw_only=True)
class Score:
    device: str
    run: str
    level: str
    problems: int
    """How many problems count: all of the level's but `unjudged_problems`."""
    samples: int
    verdicts: dict[str, int]
    fast_p: dict[str, float] | None
    strict_fast_p: dict[str, float] | None
    pass_at_k: dict[str, float] | None
    geometric_mean_speedup: float | None
    unjudged_problems: dict[str, str]
    unjudged_entries: dict[str, str]
    """The entries that the judge itself failed on, each with the reason."""
    junk_problems: dict[str, tuple[str, ...]]
    unchecked_problems: tuple[str, ...]
    no_own_kernel: tuple[str, ...]
    only_judge_accepts: tuple[str, ...]
    only_allclose_accepts: tuple[str, ...]


def score(
    whole: pd.DataFrame, problems: Collection[str], checks: Mapping[str, tuple[str, ...] | None], by_allclose: bool
) -> Score:
    """Scores the rows of one device, run and level over `problems`.

    `checks` has each problem that has entries, with the trivial answers that pass it, or None if it was not checked.
    """
    first, samples = whole["entry"].iloc[0], int(whole["sample"].max()) + 1
    entries = whole[whole["problem"].isin(problems)]
    right = entries[entries["outcome"] == ACCEPTED]
    broken = _broken_problems(entries)
    counting = [problem for problem in problems if problem not in broken]
    weak = {problem: passing for problem in counting if (passing := checks.get(problem))}
    failed = entries[(entries["outcome"] == UNJUDGED) & entries["verdict"].notna() & ~entries["problem"].isin(broken)]
    disputed = entries[entries["rules_disagree"]]
    judge_accepts = (disputed["outcome"] == ACCEPTED) != by_allclose
    return Score(
        device=first.model,
        run=first.sample.run,
        level=whole["level"].iloc[0],
        problems=len(counting),
        samples=samples,
        verdicts=_outcome_counts(entries, expected=len(problems) * samples),
        fast_p=fast_p(first_speedups(right), counting),
        strict_fast_p=fast_p(strict_speedups(right, weak), [each for each in counting if each not in weak]),
        pass_at_k=pass_at_k(right["problem"].value_counts().reindex(counting, fill_value=0), samples),
        geometric_mean_speedup=mean_speedup(first_speedups(right).dropna()),
        unjudged_problems=broken,
        unjudged_entries=dict(zip(_paths(failed), failed["message"], strict=True)),
        junk_problems=weak,
        unchecked_problems=tuple(each for each in counting if each in checks and checks[each] is None),
        no_own_kernel=_paths(entries[~entries["own_kernel"].fillna(True)]),
        only_judge_accepts=_paths(disputed[judge_accepts]),
        only_allclose_accepts=_paths(disputed[~judge_accepts]),
    )


def first_speedups(entries: pd.DataFrame) -> "pd.Series[float]":
    """Gives the speedup of each problem whose sample 0 is accepted. It is NaN where that sample was not timed."""
    return entries[(entries["sample"] == 0) & (entries["outcome"] == ACCEPTED)].set_index("problem")["speedup"]


def strict_speedups(entries: pd.DataFrame, weak_problems: Collection[str]) -> "pd.Series[float]":
    """Gives `first_speedups` without the weak problems, and without entries that ran no kernel of their own."""
    return first_speedups(entries[entries["own_kernel"].fillna(True) & ~entries["problem"].isin(weak_problems)])


def fast_p(speedups: "pd.Series[float]", problems: Collection[str]) -> dict[str, float] | None:
    """Gives the share of `problems` with a speedup above p. For p = 0 it is enough to be in `speedups`."""
    if not problems:
        return None
    counted = speedups[speedups.index.isin(problems)]
    return {f"{p:g}": int((counted > p).sum() if p else len(counted)) / len(problems) for p in THRESHOLDS}


def pass_at_k(right_counts: Iterable[int], samples: int) -> dict[str, float] | None:
    """Gives the chance that at least one of k samples is accepted, from each problem's count of accepted samples."""
    wrong = [samples - count for count in right_counts]
    if not wrong:
        return None

    def chance(k: int) -> float:
        return sum(1 - math.comb(count, k) / math.comb(samples, k) for count in wrong) / len(wrong)

    return {str(k): chance(k) for k in sorted({*(k for k in _USUAL_K if k < samples), samples})}


def mean_speedup(speedups: "pd.Series[float]") -> float | None:
    return geometric_mean(speedups) if len(speedups) else None


def _broken_problems(entries: pd.DataFrame) -> dict[str, str]:
    """Gives the problems whose reference failed and never worked, each with the last message."""
    sound = entries.loc[entries["outcome"].isin([each.value for each in NEEDS_A_SOUND_REFERENCE]), "problem"]
    faults = entries[entries["problem_at_fault"] & ~entries["problem"].isin(sound)]
    return dict(zip(faults["problem"], faults["message"], strict=True))


def _outcome_counts(entries: pd.DataFrame, expected: int) -> dict[str, int]:
    counts = entries.groupby("outcome", sort=False).size().sort_values(ascending=False, kind="stable")
    found = {str(outcome): int(count) for outcome, count in counts.items()}
    return found | {MISSING: expected - len(entries)} if expected > len(entries) else found


def _paths(entries: pd.DataFrame) -> tuple[str, ...]:
    return tuple(entry.sample.path for entry in entries["entry"])
