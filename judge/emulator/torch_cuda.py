"""What `torch.cuda` says of the emulated GPU. Its figures are those of include/judge_emulator/runtime_api.h."""

import os
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

import torch
from torch.utils import cpp_extension
from typing_extensions import Self

from judge.emulator.limits import Imitation, NeedsGpuError

_PROPERTIES = SimpleNamespace(
    name="Emulated GPU",
    major=9,
    minor=0,
    total_memory=80 * 2**30,
    multi_processor_count=132,
    warp_size=32,
    max_threads_per_block=1024,
    max_threads_per_multi_processor=2048,
    regs_per_multiprocessor=65536,
    shared_memory_per_block=49152,
    shared_memory_per_block_optin=232448,
    shared_memory_per_multiprocessor=233472,
    L2_cache_size=52428800,
    clock_rate=1980000,
)
_NO_REAL_GPU = ("CUDA error: CUDA driver version is insufficient", "CUDA error: no CUDA-capable device")
_REFUSED = {
    "torch.cuda's graphs": (torch.cuda, "CUDAGraph graph make_graphed_callables"),
    "torch.cuda's tensor types": (torch.cuda, "FloatTensor DoubleTensor HalfTensor IntTensor LongTensor BoolTensor"),
    "a default tensor type": (torch, "set_default_tensor_type"),
}


def _always(answer: object = None) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer


class _Event(Imitation):
    """Replaces torch.cuda.Event. All work is done when its call returns, so there is never anything to wait for."""

    title = "an event"
    __init__ = record = wait = synchronize = _always()
    query = _always(True)
    elapsed_time = _always(1.0)


class _Stream(Imitation):
    title = "a stream"
    cuda_stream = priority = 0
    device = torch.device("cuda", 0)
    __init__ = wait_stream = wait_event = synchronize = _always()
    query = _always(True)
    record_event = _always(_Event())

    def __enter__(self) -> Self:
        _entered_streams.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered_streams.pop()


_entered_streams = [_Stream()]


class _Generator(torch.Generator):
    """Draws on the CPU for any device. From 2.7 on, torch gets such a one from the emulator's hooks."""

    def __new__(cls, device: object = None) -> Self:
        return super().__new__(cls)


def lacking_part(error: BaseException) -> str | None:
    """Names the part of torch that raised `error` for lack of a real GPU, if one did."""
    if isinstance(error, AttributeError) and isinstance(error.obj, Imitation):
        return f"{error.name} of {error.obj.title}"
    if isinstance(error, AttributeError) and (error.obj is _PROPERTIES or str(error.name).startswith("_cuda")):
        return f"torch.cuda's {error.name}"
    if isinstance(error, RuntimeError) and str(error).startswith(_NO_REAL_GPU):
        return "a part of torch that calls CUDA itself"
    for frame in traceback.extract_tb(error.__traceback__):
        for package in (torch.cuda, torch.accelerator):
            if Path(frame.filename).is_relative_to(package.__path__[0]):
                return f"{package.__name__}'s {frame.name}"
    return None


def install(note_needs_gpu: Callable[[str], object], architecture: str = "9.0") -> None:
    """Patches torch to report the emulated GPU. `note_needs_gpu` ends the run even if the entry catches the error."""
    _PROPERTIES.major, _PROPERTIES.minor = map(int, architecture.split("."))
    for construct, (owner, names) in _REFUSED.items():

        def refuse(*args: object, construct: str = construct, **kwargs: object) -> NoReturn:
            note_needs_gpu(construct)
            raise NeedsGpuError(construct)

        for name in names.split():
            # A class, since entries name some of these in annotations.
            setattr(owner, name, type(name, (), {"__new__": refuse}))
    answers = {
        **dict.fromkeys(("_lazy_init", "init", "synchronize", "set_device", "set_stream", "empty_cache")),
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported"), True),
        **dict.fromkeys(("device", "device_of"), nullcontext()),
        "reset_peak_memory_stats": None,
        "default_stream": _entered_streams[0],
        "device_count": 1,
        "current_device": 0,
        "is_current_stream_capturing": False,
        "get_device_properties": _PROPERTIES,
        "get_device_name": _PROPERTIES.name,
        "get_device_capability": (_PROPERTIES.major, _PROPERTIES.minor),
        "mem_get_info": (_PROPERTIES.total_memory, _PROPERTIES.total_memory),
    }
    vars(torch.cuda).update({name: _always(answer) for name, answer in answers.items()}, Stream=_Stream, Event=_Event)
    vars(torch.cuda).update(
        current_stream=lambda device=None: _entered_streams[-1], stream=lambda stream: stream or nullcontext()
    )
    vars(torch.cuda.nvtx).update(range_push=_always(0), range_pop=_always(0), mark=_always())
    vars(torch._C).update(_cuda_getCurrentRawStream=_always(0))
    if torch.__version__ < "2.7":
        vars(torch).update(Generator=_Generator)
    torch.accelerator.synchronize = _always()
    torch.Tensor.record_stream = _always()  # type: ignore[method-assign]
    torch.backends.cudnn.is_acceptable = _always(False)
    torch.backends.cudnn.version = _always(90000)
    # Entries look at these to decide whether to build.
    torch.version.cuda = torch.version.cuda or "13.0"
    cpp_extension.CUDA_HOME = cpp_extension.CUDA_HOME or str(Path(__file__).parent)
    # Both would generate code for a real GPU.
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    torch._C._jit_set_texpr_fuser_enabled(False)
    torch._C._jit_override_can_fuse_on_gpu(False)
