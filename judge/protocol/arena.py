"""The memory that one runner shares with the referee, as tensors."""

from collections import defaultdict
from collections.abc import Callable

import torch

from judge.protocol.channel import ProtocolError
from judge.protocol.values import Area, Constant, Container, Foreign, Slot, TensorValue, Value


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


_ALL_DTYPES = {dtype_name(dtype): dtype for dtype in vars(torch).values() if isinstance(dtype, torch.dtype)}
# Plain bytes viewed as a quantised type make a tensor that has no scale.
_DTYPES = {name: dtype for name, dtype in _ALL_DTYPES.items() if not name.startswith(("qint", "quint"))}
_WORDS_AT_A_TIME = 2**26


def as_tensor(raw: torch.Tensor, value: TensorValue) -> torch.Tensor:
    """A view of the bytes `raw` as the tensor that `value` describes."""
    try:
        if any(size < 0 for size in value.shape):
            raise ValueError
        flat = raw.view(_DTYPES[value.dtype]) if raw.numel() else raw.new_empty(0, dtype=_DTYPES[value.dtype])
        if value.strides is None:
            return flat.view(value.shape)
        if span(value.shape, value.strides) > flat.numel():
            raise ValueError
        return flat.as_strided(value.shape, value.strides)
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise ProtocolError("a tensor that does not fit its memory") from None


def span(shape: tuple[int, ...], strides: tuple[int, ...]) -> int:
    """How many elements lie from a tensor's first to its last."""
    return 0 if 0 in shape else 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def same_bytes(first: torch.Tensor, second: torch.Tensor) -> bool:
    """For raw bytes of one length, each starting at an aligned address."""
    whole = first.numel() // 8 * 8
    words = zip(*(raw[:whole].view(torch.int64).split(_WORDS_AT_A_TIME) for raw in (first, second)), strict=True)
    return all(torch.equal(*pair) for pair in words) and torch.equal(first[whole:], second[whole:])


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
        self, value: Value, copies: list[tuple[TensorValue, torch.Tensor]], copy: Callable[[torch.Tensor], torch.Tensor]
    ) -> object:
        """Rebuilds `value` in private memory. Each tensor's bytes are appended to `copies`."""
        match value:
            case TensorValue():
                raw = copy(self.raw(value.slot))
                copies.append((value, raw))
                return as_tensor(raw, value)
            case Constant():
                return value.value
            case Container():
                items = {key: self.copy_out(item, copies, copy) for key, item in value.items}
                return {"dict": items, "list": list(items.values()), "tuple": tuple(items.values())}[value.kind]
            case Foreign():
                raise ProtocolError(f"{value.description} where a tensor or a number belongs")
