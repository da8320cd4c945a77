"""Loads a model only to have its code compiled, or to learn whether this machine has what it needs."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch

from judge.emulator import torch_cuda
from judge.emulator.choice import uses_triton
from judge.protocol.messages import Prebuild, PrebuildDone
from judge.runner.failures import describe_failure
from judge.runner.loading import Program, moved
from judge.runner.triton_cache import pack_triton_cache
from judge.runner.without_data import NOWHERE, WithoutData

_COMPILING_S = 40.0
"""After so long, Triton's remaining kernels are left for the real run."""


def prebuild(request: Prebuild, scratch: Path, has_built: Callable[[], bool]) -> PrebuildDone:
    """`has_built` says whether the entry has asked for an extension yet."""
    if request.architecture:
        return _call_without_data(request, request.architecture, scratch, has_built)
    try:
        program = _programs(request, scratch)[1]
        # Weights there take no memory and no time.
        with NOWHERE:
            program.build_model(NOWHERE, None, request.workloads[0])
    except (ImportError, OSError) as error:
        return PrebuildDone(describe_failure(error, {scratch / "problem": request.problem.folder}, on_gpu=True).message)
    return PrebuildDone("")


def _programs(request: Prebuild, scratch: Path) -> tuple[Program, Program]:
    """Imports the reference, and what is to be built: the entry, or else the reference itself."""
    reference = Program(request.problem, scratch / "problem", 0)
    return reference, Program(request.entry, scratch / "entry", 0, reference) if request.entry else reference


def _call_without_data(
    request: Prebuild, architecture: str, scratch: Path, has_built: Callable[[], bool]
) -> PrebuildDone:
    """Calls the entry once on each workload, since Triton and some entries compile only in `forward`."""
    assert request.entry is not None
    torch_cuda.install(lambda construct: None, architecture)
    if has_triton := uses_triton(request.entry):
        from judge.runner.triton_compiling import compile_only

        compile_only(time.monotonic() + _COMPILING_S)
    with WithoutData():
        reference, entry = _programs(request, scratch)
        for workload in request.workloads:
            # A call stops where it needs a value. What it has compiled by then still serves.
            with suppress(Exception), NOWHERE:
                model = entry.build_model(NOWHERE, request.precision, workload)
                if has_built() and not has_triton:
                    break
                with torch.no_grad():
                    model(*moved(reference.generator("get_inputs", workload)(), NOWHERE, request.precision))
    return PrebuildDone("", pack_triton_cache(scratch))
