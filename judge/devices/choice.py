"""Turns `--device` into a device."""

import os
import re
import warnings

import torch

from judge.common.errors import UsageError
from judge.devices import driver, nvml
from judge.devices.base import Device
from judge.devices.cpu import Cpu
from judge.devices.cuda import Gpu
from judge.devices.portable import PortableGpu
from judge.devices.torch_version import is_for_nvidia
from judge.protocol.jobs import PORTABLE_VARIABLE

_NO_GPU = "this machine has no NVIDIA GPU with a driver"


def open_device(name: str) -> Device:
    """Opens the device that auto, cpu, cuda or cuda:N stands for."""
    if name == "cpu":
        return Cpu()
    index = int(name.partition(":")[2] or 0)
    if reason := why_no_gpu(index):
        if name == "auto":
            return Cpu(None if reason == _NO_GPU else f"The GPU was not used, since {reason}.")
        raise UsageError(f"--device {name} needs a GPU, but {reason}. `judge doctor` says more.")
    if reason := _why_portable():
        return PortableGpu(index, f"The GPU was used through torch alone, since {reason}.")
    return Gpu(index)


def why_no_gpu(index: int = 0) -> str | None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if torch.cuda.is_available():
            return _why_unusable(index)
    if not is_for_nvidia():
        return f"torch {torch.__version__} finds none"
    if not nvml.gpu_names():
        return _NO_GPU
    if not torch.version.cuda:
        return f"torch {torch.__version__} is built without CUDA"
    return f"torch cannot use it ({caught[0].message})" if caught else "CUDA_VISIBLE_DEVICES hides it"


def _why_unusable(index: int) -> str | None:
    if index >= (count := torch.cuda.device_count()):
        return f"there is no cuda:{index}. The GPUs here are {', '.join(f'cuda:{n}' for n in range(count))}"
    card, targets = torch.cuda.get_device_properties(index), torch.cuda.get_arch_list()
    if not (is_for_nvidia() and targets) or any(runs_on(target, card.major, card.minor) for target in targets):
        return None
    return (
        f"torch {torch.__version__} has no code for {card.name}, which is sm_{card.major}{card.minor}. "
        f"It is built for {', '.join(targets)}"
    )


def runs_on(target: str, major: int, minor: int) -> bool:
    """Says whether a card of that compute capability runs code for a target such as sm_86, sm_90a or compute_90."""
    if not (parts := re.fullmatch(r"(sm|compute)_(\d+)(\d)([af]?)", target)):
        return True  # Then only a run can tell.
    built = int(parts[2]), int(parts[3])
    if parts[4] == "a":
        return built == (major, minor)
    return built <= (major, minor) and (built[0] == major or (parts[1], parts[4]) == ("compute", ""))


def _why_portable() -> str | None:
    if os.environ.get(PORTABLE_VARIABLE, "") not in ("", "0"):
        return f"{PORTABLE_VARIABLE} is set"
    if not is_for_nvidia():
        return "it is not NVIDIA's"
    return None if driver.is_available() else "NVIDIA's driver library does not answer"
