"""An entry's time against the problem's work, and against the least that this GPU needs for it."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import torch

from judge.common.codec import decode
from judge.common.errors import JudgeError
from judge.common.files import write_atomically
from judge.devices import ceilings
from judge.devices.ceilings import Ceiling
from judge.protocol.messages import Arithmetic
from judge.protocol.values import stored_size, tensors
from judge.referee.match import Match
from judge.referee.venue import Venue
from judge.results.result import Bound, Floor, Result, Throughput

BEATEN = "No floor is given, since the entry gets by with less reading or arithmetic than the reference's call shows."
UNMEASURED = "No floor is given, since the GPU's ceilings could not be measured. It may be too full."
UNCOUNTED = "Some of the reference's arithmetic could not be counted, so the floor and the throughput leave it out."


@dataclass(frozen=True)
class Work:
    """Of one call of the reference."""

    values: int
    """In its inputs."""
    bytes_read: int
    bytes_written: int
    operations: Mapping[Arithmetic, int]


def with_efficiency(result: Result, match: Match) -> Result:
    reference, venue = match.reference, match.venue
    case = reference.latest
    counted = reference.count_operations(case)
    result = replace(result, notes=(*result.notes, *[UNCOUNTED] * counted.missed_some))
    work = Work(
        sum(torch.Size(value.shape).numel() for value in tensors(case.inputs).values()),
        stored_size(case.inputs) + stored_size(reference.weights),
        stored_size(case.answer),
        dict(counted.operations),
    )
    return rated(result, work, venue.device.cache_bytes, lambda ceiling: _ceiling(ceiling, venue, match))


def rated(result: Result, work: Work, cache_bytes: int, ceiling: Callable[[Ceiling], float]) -> Result:
    assert result.time_us is not None
    seconds = result.time_us / 1e6
    values, moved, operations = (
        _rounded(amount / seconds)
        for amount in (work.values, work.bytes_read + work.bytes_written, sum(work.operations.values()))
    )
    result = replace(result, throughput=Throughput(values, moved, operations or None))
    try:
        # The output may still be in the cache when the clock stops.
        memory_s = (work.bytes_read + max(work.bytes_written - cache_bytes, 0)) / ceiling("bytes")
        arithmetic_s = sum(count / ceiling(kind) for kind, count in work.operations.items())
    except (JudgeError, RuntimeError):
        return replace(result, notes=(*result.notes, UNMEASURED))
    floor_us = _rounded(1e6 * max(memory_s, arithmetic_s))
    if not floor_us:
        return result
    if floor_us > (result.time_us or 0):
        return replace(result, notes=(*result.notes, BEATEN))
    bound: Bound = "memory" if memory_s >= arithmetic_s else "arithmetic"
    return replace(result, floor=Floor(floor_us, bound, _rounded(floor_us / 1e6 / seconds)))


def _ceiling(ceiling: Ceiling, venue: Venue, match: Match) -> float:
    """Measured once for each GPU, at a time when nothing is known to disturb it."""
    path = venue.cache / "devices" / f"{venue.device.identity}-{ceiling}.json"
    with suppress(OSError, ValueError):
        if (known := decode(float, json.loads(path.read_bytes()))) > 0:
            return known
    match.entry.remote.line.process.wait_until_gone()
    with match.reference.remote.lock.exclusive():
        rate = ceilings.measure(ceiling, venue.device.torch_device)
    if not match.disturbances:
        with suppress(OSError):
            write_atomically(path, json.dumps(rate).encode())
    return rate


def _rounded(figure: float) -> float:
    return float(f"{figure:.4g}")
