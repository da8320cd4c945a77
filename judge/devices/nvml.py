"""Reads the GPU's condition through NVIDIA's management library. It changes nothing."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any

from judge.results.result import MAY_BE_HIGH


def gpu_names() -> list[str]:
    """Lists every GPU that the driver knows and lets us see, whether or not PyTorch can use it."""
    nvml, names = _library(), []
    with suppress(nvml.NVMLError):
        for index in range(nvml.nvmlDeviceGetCount()):
            with suppress(nvml.NVMLError):
                names.append(nvml.nvmlDeviceGetName(nvml.nvmlDeviceGetHandleByIndex(index)))
    return names


def memory_held_by(uuid: str, processes: Sequence[int]) -> int:
    """Adds up the GPU memory of these processes. It is zero in a container whose process ids the driver lacks."""
    return sum(each.usedGpuMemory or 0 for each in _processes(uuid) if each.pid in processes)


def disturbances(uuid: str, own_processes: int) -> list[str]:
    """Returns a note for each thing that may be slowing the GPU."""
    notes = [f"The GPU was throttled by {cause}, so {MAY_BE_HIGH}" for cause in _throttle_causes(uuid)]
    if has_other_users(uuid, own_processes):
        notes.append(f"Other processes had the GPU open. If they used it, {MAY_BE_HIGH}")
    return notes


def has_other_users(uuid: str, own_processes: int) -> bool:
    """Says whether more processes than ours have the GPU open. It counts, since a container sees the host's ids."""
    return len(_processes(uuid)) > own_processes


def why_exclusive(uuid: str) -> str | None:
    """Says so if the GPU's compute mode keeps the judge's processes from opening it together."""
    nvml = _library()
    modes = {
        nvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS: "exclusive-process",
        nvml.NVML_COMPUTEMODE_PROHIBITED: "prohibited",
    }
    with suppress(nvml.NVMLError):
        if mode := modes.get(nvml.nvmlDeviceGetComputeMode(_handle(uuid))):
            return (
                f"the GPU is in {mode} mode, and a run needs three processes on it. "
                f"Its administrator can change that with `nvidia-smi -i {uuid} -c DEFAULT`."
            )
    return None


def _throttle_causes(uuid: str) -> list[str]:
    nvml = _library()
    causes = {
        "a hardware slowdown": nvml.nvmlClocksThrottleReasonHwSlowdown,
        "heat": nvml.nvmlClocksThrottleReasonSwThermalSlowdown | nvml.nvmlClocksThrottleReasonHwThermalSlowdown,
        "its power cap": nvml.nvmlClocksThrottleReasonSwPowerCap,
        "its power supply": nvml.nvmlClocksThrottleReasonHwPowerBrakeSlowdown,
    }
    try:
        reasons = nvml.nvmlDeviceGetCurrentClocksThrottleReasons(_handle(uuid))
    except nvml.NVMLError:
        return []
    return [cause for cause, bits in causes.items() if reasons & bits]


def _processes(uuid: str) -> list[Any]:
    """Lists the processes that compute or draw on the GPU, as far as the driver will say."""
    nvml = _library()
    found: list[Any] = []
    for listing in (nvml.nvmlDeviceGetComputeRunningProcesses_v3, nvml.nvmlDeviceGetGraphicsRunningProcesses_v3):
        # One process can be on both lists. A container can see several under one id.
        known = {each.pid for each in found}
        with suppress(nvml.NVMLError):
            found += [each for each in listing(_handle(uuid)) if each.pid not in known]
    return found


@cache
def _handle(uuid: str) -> object:
    return _library().nvmlDeviceGetHandleByUUID(uuid)


@cache
def _library() -> ModuleType:
    """Imports and starts the library. Without a driver, each of its calls then raises `NVMLError`."""
    # A contest's job for `judge pr --post` imports this module, and installs the judge without its dependencies.
    import pynvml

    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
    library: ModuleType = pynvml
    return library
