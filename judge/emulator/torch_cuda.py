"""What `torch.cuda` says of the emulated GPU. Its figures are those of include/judge_emulator/runtime_api.h."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils import cpp_extension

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
)


def _always(answer: object = None) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer


class _Event:
    """All work is done when its call returns, so there is never anything to wait for."""

    __init__ = record = wait = synchronize = _always()
    query = _always(True)
    elapsed_time = _always(1.0)


class _Stream(nullcontext[None]):
    cuda_stream = 0
    device = torch.device("cuda", 0)
    __init__ = wait_stream = wait_event = synchronize = _always()
    query = _always(True)
    record_event = _always(_Event())

    def __enter__(self) -> Any:
        return self


def install() -> None:
    answers = {
        **dict.fromkeys(("_lazy_init", "init", "synchronize", "set_device", "set_stream", "empty_cache")),
        **dict.fromkeys(("is_available", "is_bf16_supported"), True),
        **dict.fromkeys(("current_stream", "default_stream"), _Stream()),
        **dict.fromkeys(("stream", "device", "device_of"), nullcontext()),
        "device_count": 1,
        "current_device": 0,
        "is_current_stream_capturing": False,
        "get_device_properties": _PROPERTIES,
        "get_device_name": _PROPERTIES.name,
        "get_device_capability": (_PROPERTIES.major, _PROPERTIES.minor),
        "mem_get_info": (_PROPERTIES.total_memory, _PROPERTIES.total_memory),
    }
    vars(torch.cuda).update({name: _always(answer) for name, answer in answers.items()}, Stream=_Stream, Event=_Event)
    vars(torch.cuda.nvtx).update(range_push=_always(0), range_pop=_always(0), mark=_always())
    torch.Tensor.record_stream = _always()  # type: ignore[method-assign]
    torch.backends.cudnn.is_acceptable = _always(False)
    # Entries look at these to decide whether to build.
    torch.version.cuda = torch.version.cuda or "13.0"
    cpp_extension.CUDA_HOME = cpp_extension.CUDA_HOME or str(Path(__file__).parent)
    # Both would generate code for a real GPU.
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    torch._C._jit_set_texpr_fuser_enabled(False)
    torch._C._jit_override_can_fuse_on_gpu(False)
