"""An entry's time against the problem's work, and against the least that this GPU needs for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import torch

from judge.common.cached import CachedMeasurement
from judge.common.errors import JudgeError
from judge.devices import ceilings
from judge.devices.ceilings import Ceiling
from judge.evaluation.models import Models
from judge.protocol.messages import Arithmetic
from judge.protocol.values import answer_parts, stored_size, tensors
from judge.results.result import Bound, Floor, Throughput

BEATEN = "No floor is given, since the entry beats it, apparently by reading or computing less than the reference."
UNMEASURED = "No floor is given, since the GPU's peak rates could not be measured. Its memory may be too full."
UNCOUNTED = "Some of the reference's arithmetic could not be counted, so the floor and the throughput leave it out."


@dataclass(frozen=True)
class Work:
    """What one call of the reference has to do."""

    values: int
    """In its inputs."""
    bytes_read: int
    bytes_written: int
    operations: Mapping[Arithmetic, int]


@dataclass(frozen=True)
class Efficiency:
    work: Work
    cache_bytes: int
    ceilings: Mapping[Ceiling, float] | None
    """The GPU's rates for that work. None if they could not be measured."""
    missed_some: bool = False
    """Whether some of the reference's arithmetic could not be counted."""


@dataclass(frozen=True)
class Rating:
    throughput: Throughput | None = None
    floor: Floor | None = None
    notes: tuple[str, ...] = ()


def measure_efficiency(models: Models, is_disturbed: bool) -> Efficiency:
    """Counts the work of the reference's last call, and finds the GPU's ceilings for it."""
    reference = models.reference
    case = reference.latest
    counted = reference.count_operations(case)
    work = Work(
        sum(torch.Size(value.shape).numel() for value in tensors(case.inputs).values()),
        stored_size(case.inputs) + stored_size(reference.weights),
        stored_size(case.answer if reference.problem.settings.backward else answer_parts(case.answer)["output"]),
        dict(counted.operations),
    )
    rates = ceilings_for(work, partial(_ceiling, models, is_disturbed))
    return Efficiency(work, models.context.device.cache_bytes, rates, counted.missed_some)


def ceilings_for(work: Work, find: Callable[[Ceiling], float]) -> dict[Ceiling, float] | None:
    kinds: list[Ceiling] = ["bytes", *work.operations]
    try:
        return {kind: find(kind) for kind in kinds}
    except (JudgeError, RuntimeError):
        return None


def rated(time_us: float, efficiency: Efficiency) -> Rating:
    """Works out the throughput and the floor for an entry's time."""
    work, rates, seconds = efficiency.work, efficiency.ceilings, time_us / 1e6
    values, moved, operations = (
        _rounded(amount / seconds)
        for amount in (work.values, work.bytes_read + work.bytes_written, sum(work.operations.values()))
    )
    rating = Rating(Throughput(values, moved, operations or None), notes=(UNCOUNTED,) if efficiency.missed_some else ())
    if rates is None:
        return replace(rating, notes=(*rating.notes, UNMEASURED))
    # The output may still be in the cache when the clock stops.
    memory_s = (work.bytes_read + max(work.bytes_written - efficiency.cache_bytes, 0)) / rates["bytes"]
    arithmetic_s = sum(count / rates[kind] for kind, count in work.operations.items())
    floor_us = _rounded(1e6 * max(memory_s, arithmetic_s))
    if not floor_us:
        return rating
    if floor_us > time_us:
        return replace(rating, notes=(*rating.notes, BEATEN))
    bound: Bound = "memory" if memory_s >= arithmetic_s else "arithmetic"
    return replace(rating, floor=Floor(floor_us, bound, _rounded(floor_us / time_us)))


def _ceiling(models: Models, is_disturbed: bool, ceiling: Ceiling) -> float:
    """Finds one of the GPU's rates. It is kept if it was measured while nothing was known to disturb it."""
    context = models.context
    cached = CachedMeasurement(context.cache, float, context.device.identity, ceiling)
    if (known := cached.read() or 0) > 0:
        return known
    with models.reference.client.lock.exclusive():
        rate = ceilings.measure(ceiling, context.device.torch_device)
    if not is_disturbed:
        cached.write(rate)
    return rate


def _rounded(figure: float) -> float:
    return float(f"{figure:.4g}")
