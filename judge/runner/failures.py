"""Turns an exception in foreign code into a verdict, a cause and a place."""

import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from judge.common.errors import JudgeError
from judge.common.text import shortened
from judge.devices.base import LaunchError
from judge.protocol.messages import Failed
from judge.results.result import Verdict
from judge.sandbox.environment import READING_ADVICE

# PyTorch's CPU allocator raises a bare RuntimeError. The file that it names is its only mark.
_CPU_ALLOCATOR_FAILURE = "[enforce fail at alloc_cpu.cpp"
# Its GPU allocator asks NVML for the details of a lack of memory, and fails an assertion under MIG, where NVML refuses.
_GPU_ALLOCATOR = "CUDACachingAllocator.cpp"
_FRAMES_SHOWN = 3
_FAULT_HINT = "Kernels run late, so the one at fault was launched at or before this point. compute-sanitizer finds it."
_SANDBOX_HINT = "In the sandbox, code can write only to its own folder and $TMPDIR, and has no network and no /dev/shm."


class SourceError(Exception):
    """The code cannot be compiled, or lacks something that it must define. The message says where."""


def describe_failure(
    error: BaseException, folders: Mapping[Path, str], on_gpu: bool, in_kernel: Sequence[str] = ()
) -> Failed:
    """Puts an exception into words.

    `folders` gives each folder of foreign code the name that its author knows. `in_kernel` has the places on the stack
    of a kernel's failing thread.
    """
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if any(Path(frame.filename).is_relative_to(folder) for folder in folders)]
    places = [f"at {f.filename}:{f.lineno}, in {f.name}\n    {shortened(f.line or '', 200)}" for f in reversed(own)]
    places = [place for stack in (in_kernel, places) for place in list(dict.fromkeys(stack))[:_FRAMES_SHOWN]]
    verdict, cause = _classify(error)
    if not on_gpu and frames and Path(frames[-1].filename).is_relative_to(torch.cuda.__path__[0]):
        verdict, cause = Verdict.JUDGE_ERROR, "the code uses CUDA, which needs a GPU, and this run is on the CPU"
    if verdict is Verdict.COMPILE_ERROR:
        places = []
    if _is_gpu_fault(error):
        places.append(_FAULT_HINT)
    if isinstance(error, PermissionError):
        places += [_SANDBOX_HINT, READING_ADVICE]
    message = "\n".join([cause, *places])
    for folder, shown in folders.items():
        message = message.replace(f"{folder}/", "" if shown == "." else f"{shown}/")
    return Failed(verdict, message)


def _classify(error: BaseException) -> tuple[Verdict, str]:
    text = _text_of(error)
    named = f"{type(error).__name__}: {text}" if text else type(error).__name__
    match error:
        case JudgeError():
            return Verdict.JUDGE_ERROR, text
        case SourceError():
            return Verdict.COMPILE_ERROR, text
        case SyntaxError(filename=str(file), lineno=int(line)):
            source = shortened((error.text or "").strip(), 200)
            return Verdict.COMPILE_ERROR, f"{file}:{line}: {type(error).__name__}: {error.msg}\n    {source}".rstrip()
        case LaunchError():
            return Verdict.MEMORY_LIMIT if error.out_of_memory else Verdict.RUNTIME_ERROR, text
        case MemoryError() | torch.OutOfMemoryError():
            return Verdict.MEMORY_LIMIT, f"out of memory: {shortened(named, 400)}"
        case RuntimeError() if text.startswith(_CPU_ALLOCATOR_FAILURE):
            return Verdict.MEMORY_LIMIT, f"out of memory: {text.partition('DefaultCPUAllocator: ')[2] or text}"
        case RuntimeError() if text.startswith("NVML_SUCCESS") and _GPU_ALLOCATOR in text:
            return Verdict.MEMORY_LIMIT, "out of memory on the GPU"
        case _ if _is_gpu_fault(error):
            return Verdict.RUNTIME_ERROR, text.partition("\n")[0]
        case SystemExit():
            return Verdict.RUNTIME_ERROR, f"sys.exit({text}) was called before the work was done"
    return Verdict.RUNTIME_ERROR, named


def _is_gpu_fault(error: BaseException) -> bool:
    """Goes by the text, since torch has no type for such an error before 2.8."""
    return isinstance(error, RuntimeError) and _text_of(error).startswith(("CUDA error: ", "HIP error: "))


def _text_of(error: BaseException) -> str:
    try:
        return shortened(str(error).strip(), 2000)
    except Exception:
        return "(its message could not be read)"
