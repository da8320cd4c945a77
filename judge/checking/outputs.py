"""The parts of an answer as tensors, and the ways of looking at a large one."""

import math
from collections.abc import Iterator

import torch

from judge.protocol.arena import PACKED_FLOAT4, Arena
from judge.protocol.values import Constant, TensorValue, Value, named_leaves

Outputs = dict[str, torch.Tensor]
"""Tensors by the name that messages use: `output`, `output 1`, or `input 0` for an argument that was written to."""
SHORTEST_LINE = 16
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
Block = tuple[slice, slice]
_SIGNED = {torch.uint16: torch.int32, torch.uint32: torch.int64, torch.uint64: torch.int64}


def read_outputs(layout: Value, arena: Arena, number_dtype: torch.dtype, constants: Value | None = None) -> Outputs:
    """Finds the numbers to compare. Tensors lie where `layout` says, and Python floats come from `constants`."""
    found = {name: arena.tensor(leaf) for name, leaf in named_leaves(layout) if isinstance(leaf, TensorValue)}
    for name, leaf in named_leaves(constants or layout):
        if isinstance(leaf, Constant) and isinstance(leaf.value, float):
            found[name] = torch.tensor(leaf.value, dtype=number_dtype)
    return found


def as_reals(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def flat(tensor: torch.Tensor) -> torch.Tensor:
    """Gives a tensor's values in one dimension, in a dtype that PyTorch can compare."""
    values = as_reals(tensor).reshape(-1)
    if values.dtype == torch.bool:
        return values.view(torch.uint8) != 0  # Unwritten memory holds bytes that no boolean does.
    if values.dtype == PACKED_FLOAT4:
        return _without_negative_zeros(values.view(torch.uint8))
    return values.to(_SIGNED[values.dtype]) if values.dtype in _SIGNED else values


def _without_negative_zeros(pairs: torch.Tensor) -> torch.Tensor:
    low, high = pairs & 0x0F, pairs & 0xF0
    return low * (low != 0x08) + high * (high != 0x80)


def raw_bytes(tensor: torch.Tensor) -> torch.Tensor:
    """Views the memory of a contiguous tensor as bytes, without copying it."""
    return tensor.as_strided((tensor.numel(),), (1,)).view(torch.uint8)


def matrix_shape(tensor: torch.Tensor) -> tuple[int, int]:
    """Says how its flat values fall into rows, which span the last dimension, or the last few if it is short."""
    shape, columns = list(as_reals(tensor).shape), 1
    while shape and columns < SHORTEST_LINE:
        columns *= shape.pop()
    return (math.prod(shape), columns) if tensor.numel() else (1, 0)


def blocks(shape: tuple[int, int], size: int) -> Iterator[Block]:
    """Cuts a matrix into consecutive parts of at most `size` values, so that temporary tensors stay small."""
    rows, columns = shape
    height = max(1, size // max(columns, 1))
    for row in range(0, rows, height):
        for column in range(0, columns, size):
            yield slice(row, row + height), slice(column, column + size)


def sample_places(values: torch.Tensor, most: int) -> torch.Tensor | slice:
    """Picks indices, the same on any device for one length. Not a stride, which could fall on one column."""
    if values.numel() <= most:
        return slice(None)
    steps = torch.arange(most, dtype=torch.float64, device=values.device)
    return (steps * _GOLDEN_RATIO).frac_().mul_(values.numel()).long()
