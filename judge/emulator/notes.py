"""What a result says about having been emulated."""

from collections.abc import Iterator
from typing import Literal

from judge.emulator.choice import holds_cuda_source, uses_triton
from judge.problems.sources import Sources
from judge.results.result import Verdict

Dependence = Literal["thread order", "unset memory"]
"""What a wrong output was seen to change with."""
_CAUSES: dict[Dependence, str] = {
    "thread order": (
        "The output changed when the same call was repeated with the threads in another order. Look for a missing "
        "barrier (__syncthreads or __syncwarp), or for threads that write to the same place. A GPU may hide this bug."
    ),
    "unset memory": (
        "The output changed when the same call was repeated with new memory holding zeros instead of NaN. "
        "Look for unset memory: an output, a buffer or a shared array that is not fully written. "
        "A GPU may hide this bug."
    ),
}


def emulation_notes(entry: Sources, verdict: Verdict, launched: bool, dependence: Dependence | None) -> Iterator[str]:
    """Says how the entry's kernels were checked, and what repeating a wrong call showed."""
    cuda, triton = holds_cuda_source(entry), uses_triton(entry)
    code = "Triton code" if triton and not cuda else "CUDA and Triton code" if triton else "CUDA code"
    how = f"Its {code} was emulated on the CPU" + (", with Triton's interpreter" if triton else "")
    if verdict is Verdict.ACCEPTED:
        yield f"{how}, so it has no time and no rank."
        if not launched:
            yield "None of its kernels ran, so they were not checked."
    if verdict is Verdict.WRONG_ANSWER:
        yield f"{how}. An autotuned kernel runs with its first configuration there." if triton else f"{how}."
        if dependence:
            yield _CAUSES[dependence]
