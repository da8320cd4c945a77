"""The limits of a run. Those that nobody set grow with what the reference needs."""

from judge.devices.host import available_memory
from judge.protocol.jobs import Job

BASE_TIME_S = 60.0
BASE_MEMORY = 8 * 2**30
MAX_BUILDS, MAX_BUILDING_S = 100, 1800
"""Builds are off the entry's clock, so without these a run could last for ever."""
_REFERENCE_CALLS, _REFERENCE_LOADS = 100, 4
_LOADING_LIBRARIES_S = 1.0
_REFERENCE_FOOTPRINTS, _REFERENCE_GPU_FOOTPRINTS = 4, 16
_REFERENCE_STEP_S, _SHORTEST_REFERENCE_STEP_S = 120.0, 20.0


def time_limit_s(job: Job, reference_call_s: float = 0.0, reference_load_s: float = 0.0) -> float:
    return _chosen_time_s(job) or max(
        BASE_TIME_S, round(_REFERENCE_CALLS * reference_call_s + _REFERENCE_LOADS * reference_load_s)
    )


def first_gpu_call_limit_s(job: Job, reference_call_s: float, reference_load_s: float) -> float:
    """Gives the limit until the entry's first call on a GPU returns.

    The reference's first call may have loaded libraries. An entry that hangs must not get a hundred times that.
    """
    return time_limit_s(job, max(reference_call_s - _LOADING_LIBRARIES_S, 0), reference_load_s)


def reference_step_limit_s(job: Job) -> float:
    """Gives the limit for loading the reference, or for one batch of its draws or calls."""
    return max(_chosen_time_s(job) or _REFERENCE_STEP_S, _SHORTEST_REFERENCE_STEP_S)


def memory_limit(job: Job, reference_footprint: int | None = None) -> int:
    """Gives the limit on host memory. It stays below what the machine has, so that the judge acts before Linux does."""
    if chosen := job.problem.settings.limits.memory_mib:
        return int(chosen * 2**20)
    ceiling = int(0.8 * available_memory())
    if reference_footprint is None:
        return ceiling  # Until the reference has shown what the problem needs.
    return min(max(BASE_MEMORY, _REFERENCE_FOOTPRINTS * reference_footprint), ceiling)


def gpu_memory_limit(job: Job, reference_footprint: int) -> int:
    chosen = job.problem.settings.limits.gpu_memory_mib
    return int(chosen * 2**20) if chosen else max(BASE_MEMORY, _REFERENCE_GPU_FOOTPRINTS * reference_footprint)


def _chosen_time_s(job: Job) -> float | None:
    return job.time_limit_s or job.problem.settings.limits.time_s
