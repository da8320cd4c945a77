"""Compares the times of entries that were judged on the same inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from judge.results.result import Result
from judge.results.standings import is_clearly_faster


@dataclass(frozen=True)
class Difference:
    """How two entries' times differ. Entries are given by their index."""

    faster: int
    slower: int
    ratio: float
    """The slower one's time over the faster one's."""
    beyond_noise: bool
    """Whether the faster one is clearly faster, by the standings' rule for ties."""


@dataclass(frozen=True)
class WorkloadDifferences:
    arguments: dict[str, Any]
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Comparison:
    order: tuple[int, ...]
    """The entries that have a time, the fastest first."""
    differences: tuple[Difference, ...]
    """One for each pair of those, in that order."""
    workloads: tuple[WorkloadDifferences, ...]
    disturbed: bool
    """Whether something disturbed one of the timings, which the rule for ties does not allow for."""


def compare_times(results: Sequence[Result]) -> Comparison:
    """Compares those that have a time. All must come from one version of a problem, on one device."""
    timed = {index: result for index, result in enumerate(results) if result.time_us}
    listed = next(iter(timed.values())).workloads if timed else ()
    workloads = tuple(
        WorkloadDifferences(each.arguments, _differences({i: _on_workload(timed[i], position) for i in timed}))
        for position, each in enumerate(listed)
    )
    return Comparison(_order(timed), _differences(timed), workloads, any(map(_was_disturbed, timed.values())))


def _was_disturbed(result: Result) -> bool:
    measurements = [result.measurement, *(each.measurement for each in result.workloads)]
    return any(each.disturbances for each in measurements if each)


def _order(timed: dict[int, Result]) -> tuple[int, ...]:
    return tuple(sorted(timed, key=lambda index: timed[index].time_us or 0))


def _differences(timed: dict[int, Result]) -> tuple[Difference, ...]:
    return tuple(
        Difference(one, other, _ratio(timed[other], timed[one]), is_clearly_faster(timed[one], timed[other]))
        for one, other in combinations(_order(timed), 2)
    )


def _ratio(slower: Result, faster: Result) -> float:
    assert slower.time_us and faster.time_us
    return round(slower.time_us / faster.time_us, 4)


def _on_workload(result: Result, position: int) -> Result:
    """Gives the result with one workload's time as its own."""
    workload = result.workloads[position]
    return replace(result, time_us=workload.time_us, time_interval_us=workload.time_interval_us, floor=None)
