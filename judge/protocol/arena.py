"""The memory that one runner shares with the referee, as tensors."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from judge.protocol.channel import ProtocolError
from judge.protocol.values import (
    Area,
    Constant,
    Foreign,
    Slot,
    TensorValue,
    Value,
    tensors,
)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


_ALL_DTYPES = {dtype_name(dtype): dtype for dtype in vars(torch).values() if isinstance(dtype, torch.dtype)}
# Plain bytes viewed as a quantised type make a tensor that has no scale.
DTYPES = {name: dtype for name, dtype in _ALL_DTYPES.items() if not name.startswith(("qint", "quint"))}
PACKED_FLOAT4 = DTYPES.get("float4_e2m1fn_x2")
"""None before torch 2.8."""
_WORDS_AT_A_TIME = 2**26
TupleType = Callable[[str, tuple[str, ...]], Any]


def as_tensor(raw: torch.Tensor, value: TensorValue) -> torch.Tensor:
    """Views the bytes `raw` as the tensor that `value` describes."""
    try:
        if min((value.offset, *value.shape)) < 0:
            raise ValueError
        dtype = DTYPES[value.dtype]
        if value.strides is not None:
            raw = raw[value.offset : raw.numel() // dtype.itemsize * dtype.itemsize]
        flat = raw.view(dtype) if raw.numel() else raw.new_empty(0, dtype=dtype)
        if value.strides is None:
            return flat.view(value.shape)
        if span(value.shape, value.strides) > flat.numel():
            raise ValueError
        return flat.as_strided(value.shape, value.strides)
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise ProtocolError("a tensor that does not fit its memory") from None


def span(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """Says how many elements lie from a tensor's first to its last."""
    return 0 if 0 in shape else 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def copy_into(target: torch.Tensor, source: torch.Tensor) -> torch.Tensor:
    """Copies values between tensors of one dtype, also packed 4-bit floats, which torch 2.8 has and cannot copy."""
    if source.dtype == PACKED_FLOAT4:
        target.view(torch.uint8).copy_(source.view(torch.uint8))
        return target
    return target.copy_(source)


def same_bytes(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Compares raw bytes of one length, each starting at an aligned address. They may lie on two devices."""
    whole = first.numel() // 8 * 8
    words = zip(*(raw[:whole].view(torch.int64).split(_WORDS_AT_A_TIME) for raw in (first, second)), strict=True)
    return all(torch.equal(one.to(other.device), other) for one, other in (*words, (first[whole:], second[whole:])))


def same_view(first: torch.Tensor, second: torch.Tensor, value: TensorValue) -> bool:
    """Says whether two copies of a slot's bytes agree in the view `value`, whatever else the slot holds."""
    return same_bytes(first, second) or same_bytes(view_bytes(first, value), view_bytes(second, value))


def view_bytes(raw: torch.Tensor, value: TensorValue) -> torch.Tensor:
    """Gives the bytes of the view `value` alone."""
    tensor = as_tensor(raw, value)
    if tensor.nbytes == raw.numel():
        return raw
    return tensor.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8)


def in_dtype(tensor: TensorValue, dtype: str) -> TensorValue:
    """Describes a dense tensor of another dtype in the same slot. If that does not fit, it stays as it is."""
    if dtype == tensor.dtype or dtype not in DTYPES or tensor.slot is None:
        return tensor
    slot = replace(tensor.slot, size=math.prod(tensor.shape) * DTYPES[dtype].itemsize)
    return TensorValue(dtype, tensor.shape, tensor.device, slot) if slot.size <= tensor.slot.size else tensor


class Written(dict[str, object]):
    """An answer of `output` and of written arguments or gradients, each under its name."""


class Arena:
    def __init__(self) -> None:
        self.segments: dict[Area, list[torch.Tensor]] = defaultdict(list)

    def sizes(self, area: Area) -> list[int]:
        return [segment.numel() for segment in self.segments[area]]

    def total_size(self) -> int:
        return sum(sum(self.sizes(area)) for area in list(self.segments))

    def raw(self, slot: Slot | None) -> torch.Tensor:
        if slot is None or not 0 <= slot.segment < len(self.segments[slot.area]):
            raise ProtocolError("a tensor outside the shared memory")
        segment = self.segments[slot.area][slot.segment]
        if not 0 <= slot.offset <= slot.offset + slot.size <= segment.numel():
            raise ProtocolError("a tensor outside the shared memory")
        return segment[slot.offset : slot.offset + slot.size]

    def tensor(self, value: TensorValue) -> torch.Tensor:
        return as_tensor(self.raw(value.slot), value)

    def copy_out(
        self,
        value: Value,
        copies: dict[Slot, torch.Tensor],
        copy: Callable[[torch.Tensor], torch.Tensor],
        tuple_type: TupleType | None = None,
    ) -> object:
        """Rebuilds `value` in private memory, and puts each slot's bytes in `copies`.

        `tuple_type` finds a named tuple's type by its name and fields. Without it, those become plain tuples.
        """
        made: dict[TensorValue, torch.Tensor] = {}
        for each in tensors(value).values():
            raw = self.raw(each.slot)
            assert each.slot is not None
            if each.slot not in copies:
                copies[each.slot] = copy(raw)
            tensor = as_tensor(copies[each.slot], each)
            made[each] = tensor.detach().requires_grad_() if each.requires_grad else tensor
        return _rebuilt(value, made, tuple_type)


def _rebuilt(value: Value, made: dict[TensorValue, torch.Tensor], tuple_type: TupleType | None) -> object:
    match value:
        case TensorValue():
            return made[value]
        case Constant():
            return value.value
        case Foreign():
            raise ProtocolError(f"{value.description} where a tensor or a number belongs")
    items: dict[Any, object] = {key: _rebuilt(item, made, tuple_type) for key, item in value.items}
    if value.named and tuple_type:
        return tuple_type(*value.named)._make(items.values())
    if value.kind in ("dict", "written"):
        return items if value.kind == "dict" else Written(items)
    return list(items.values()) if value.kind == "list" else tuple(items.values())
