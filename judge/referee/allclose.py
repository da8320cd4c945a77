"""KernelBench's rule, for comparing with scores that were published under it."""

import torch

from judge.protocol.values import place_name
from judge.referee.checker import Outputs, flat
from judge.workspace.problem import Problem

_USUAL, _IN_HALF_PRECISION = 1e-4, 1e-2


def allclose_mismatch(got: Outputs, answer: Outputs, problem: Problem, chunk: int) -> str | None:
    for location, expected in answer.items():
        is_half = problem.precision in ("fp16", "bf16") or expected.dtype in (torch.float16, torch.bfloat16)
        tolerance = problem.allclose_tolerance or (_IN_HALF_PRECISION if is_half else _USUAL)
        own, reference = (_values(tensor).split(chunk) for tensor in (got[location], expected))
        # The entry's value comes second there, so the relative part is a share of it.
        close = sum(
            int(torch.isclose(_widened(theirs), _widened(ours), tolerance, tolerance).sum())
            for ours, theirs in zip(own, reference, strict=True)
        )
        if off := expected.numel() - close:
            name = place_name("output", location)
            return f"{name}: allclose at {tolerance:g} fails on {off:,} of {expected.numel():,} values"
    return None


def _values(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.reshape(-1) if tensor.is_complex() else flat(tensor)


def _widened(values: torch.Tensor) -> torch.Tensor:
    """PyTorch has no arithmetic on 8-bit floats."""
    return values.float() if values.is_floating_point() and values.element_size() == 1 else values
