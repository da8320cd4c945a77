"""What this machine has for judging, and what it lacks."""

import os
import platform
import sys
from dataclasses import dataclass
from importlib import metadata

from judge.builder.cache import cache_folder
from judge.builder.toolchain import (
    HOW_TO_GET,
    Tool,
    find_compiler,
    find_ninja,
    find_nvcc,
    find_python_headers,
    nvcc_mismatch,
)
from judge.devices.torch_version import is_for_nvidia
from judge.emulator.limits import GET_TRITON, can_interpret_triton

_OLDEST_TORCH = (2, 6)
_GET_TORCH = "Install 2.6 or later: `pip install 'torch>=2.6'`."


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    found: str
    advice: str = ""


@dataclass(frozen=True)
class Checkup:
    checks: tuple[Check, ...]
    can_judge: tuple[str, ...]
    """Some of pytorch, cpp, cuda and emulated."""


def examine() -> Checkup:
    linux = sys.platform == "linux"
    described = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    system = Check("system", linux, described, "" if linux else "The judge needs Linux. Use WSL2 or a container.")
    torch, gpu = _torch_and_gpu()
    trial = [_trial()] if system.ok and torch.ok else []
    running = [system, torch, *trial]
    headers = find_python_headers()
    building = [
        _tool("compiler", find_compiler()),
        _tool("ninja", find_ninja()),
        _tool("Python headers", Tool(str(headers), platform.python_version()) if headers else None),
        _cache(),
    ]
    nvcc = [_nvcc()] if is_for_nvidia() else []
    needs = {
        "pytorch": running,
        "cpp": [*running, *building],
        "cuda": [*running, *building, gpu, *nvcc],
        "emulated": [*running, *building],
    }
    able = tuple(kind for kind, checks in needs.items() if all(check.ok for check in checks))
    return Checkup((system, torch, gpu, *nvcc, *building, _triton(), *([_sandbox()] if linux else []), *trial), able)


def _trial() -> Check:
    from judge.session.trial import try_a_run

    return Check("trial run", *try_a_run())


def _triton() -> Check:
    try:
        return Check("Triton", True, metadata.version("triton"), "" if can_interpret_triton() else GET_TRITON)
    except metadata.PackageNotFoundError:
        return Check("Triton", False, "missing, and needed only for Triton entries", GET_TRITON)


def _sandbox() -> Check:
    from judge.sandbox.confinement import WHOLE, isolation

    if (offered := isolation()) == WHOLE:
        return Check("sandbox", True, offered)
    advice = "The whole sandbox needs Linux 5.13 or later with Landlock on, and a container that allows it and seccomp."
    return Check("sandbox", False, f"only {offered}, so judge only entries that you trust", advice)


def _torch_and_gpu() -> tuple[Check, Check]:
    try:
        import torch

        from judge.devices import nvml
        from judge.devices.choice import open_device, why_no_gpu
    except (ImportError, OSError) as error:
        return Check("torch", False, str(error), _GET_TORCH), Check("GPU", False, "unknown without torch")
    supported = tuple(int(part) for part in torch.__version__.split(".")[:2]) >= _OLDEST_TORCH
    build = f"for CUDA {torch.version.cuda}" if torch.version.cuda else "for the CPU only"
    version = f"{torch.__version__}, {build}" if is_for_nvidia() else torch.__version__
    found = Check("torch", supported, version, "" if supported else _GET_TORCH)
    if reason := why_no_gpu():
        advice = (
            "Install a build of torch that suits the card and its driver (see `nvidia-smi`), "
            "and check that CUDA_VISIBLE_DEVICES does not hide the GPU."
        )
        if not nvml.gpu_names():
            advice = "Timing a CUDA entry needs a GPU and its driver. In a container, pass `--gpus all`."
        return found, Check("GPU", False, reason, advice)
    names = [f"cuda:{index} {torch.cuda.get_device_name(index)}" for index in range(torch.cuda.device_count())]
    return found, Check("GPU", True, ", ".join(names), open_device("cuda").note or "")


def _tool(name: str, tool: Tool | None) -> Check:
    return (
        Check(name, True, f"{tool.version} ({tool.path})") if tool else Check(name, False, "missing", HOW_TO_GET[name])
    )


def _nvcc() -> Check:
    check = _tool("nvcc", nvcc := find_nvcc())
    if nvcc and (advice := nvcc_mismatch(nvcc)):
        return Check(
            "nvcc", True, check.found, f"Entries that ask torch for the GPU's properties get judge_error. {advice}"
        )
    return check


def _cache() -> Check:
    folder = cache_folder()
    existing = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    if existing.is_dir() and os.access(existing, os.W_OK):
        return Check("build cache", True, str(folder))
    return Check("build cache", False, f"{folder} cannot be written", "Set JUDGE_CACHE to a writable folder.")
