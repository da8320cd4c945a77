"""Describes Python values, and copies their tensors into shared memory."""

import numbers
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

import torch
from msgspec import structs

from judge.protocol.arena import Written, copy_into, dtype_name, in_dtype, span
from judge.protocol.messages import Produced
from judge.protocol.values import (
    ALIGNMENT,
    Area,
    Constant,
    Container,
    Foreign,
    Location,
    Slot,
    TensorValue,
    Value,
    aligned,
    tensors,
)
from judge.runner.link import Link

Keep = Callable[[Location, torch.Tensor, TensorValue], TensorValue]
_MAX_DEPTH = 32


def describe(item: object, keep: Keep, location: Location = ()) -> Value:
    """Describes a Python value for the referee. `keep` stores each tensor, and says where."""
    if isinstance(item, torch.Tensor):
        # A subclass could put its work off until it is read, after the clock has stopped.
        if type(item) not in (torch.Tensor, torch.nn.Parameter):
            return Foreign(f"a tensor subclass ({type(item).__name__})")
        if item.layout != torch.strided or item.is_nested or item.is_quantized or item.is_meta:
            return Foreign("a tensor that is not dense")
        kind = dtype_name(item.dtype), tuple(item.shape), item.device.type
        return keep(location, item.detach(), TensorValue(*kind, requires_grad=item.requires_grad))
    if len(location) < _MAX_DEPTH:
        if isinstance(item, tuple | list):
            items = tuple((index, describe(part, keep, (*location, index))) for index, part in enumerate(item))
            # Not `_fields`, which the tuples that torch returns lack.
            fields = getattr(item, "__match_args__", None)
            named = (type(item).__name__, tuple(map(str, fields))) if fields else None
            return Container("list" if isinstance(item, list) else "tuple", items, named)
        if isinstance(item, Mapping) and all(type(key) in (str, int) for key in item):
            parts = tuple((key, describe(part, keep, (*location, key))) for key, part in item.items())
            return Container("written" if isinstance(item, Written) else "dict", parts)
    return _constant(item)


def locate(output: object) -> tuple[Produced, list[torch.Tensor]]:
    """Says where each tensor lies, which holds for as long as the returned tensors live."""
    parts: list[torch.Tensor] = []

    def keep(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
        parts.append(tensor.resolve_conj().resolve_neg())
        return value

    described = describe(output, keep)
    places = [(part.data_ptr(), *(step * part.element_size() for step in part.stride())) for part in parts]
    return Produced(described, tuple(places)), parts


def _constant(item: object) -> Constant | Foreign:
    if item is None or isinstance(item, bool | str):
        return Constant(item)
    if isinstance(item, numbers.Integral):
        return Constant(int(item))
    if isinstance(item, numbers.Real):
        return Constant(float(item))
    return Foreign(f"an object of type {type(item).__name__}")


class Packer:
    """Fills one area from its start."""

    def __init__(self, link: Link, area: Area) -> None:
        self._link = link
        self._area = area
        self._used: Counter[int] = Counter()

    def dense(self, location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
        kept = TensorValue(value.dtype, value.shape, value.device, self._take(tensor.nbytes))
        copy_into(self._link.arena.tensor(kept), tensor)
        return kept

    def arguments(self, arguments: object) -> Value:
        """Keeps each tensor's layout and the memory that it shares with others, since both are part of a problem."""
        views: dict[int, dict[Location, torch.Tensor]] = defaultdict(dict)

        def collect(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
            tensor = tensor.resolve_conj().resolve_neg()
            views[tensor.untyped_storage()._cdata][location] = tensor
            return value

        describe(arguments, collect)
        places = {location: place for group in views.values() for location, place in self._store(group).items()}

        def placed(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
            slot, strides, offset = places[location]
            return structs.replace(value, slot=slot, strides=strides, offset=offset)

        return describe(arguments, placed)

    def _store(self, views: Mapping[Location, torch.Tensor]) -> dict[Location, tuple[Slot, tuple[int, ...], int]]:
        """Copies the part of one storage that its views use. Gives the slot, strides and offset of each."""
        starts = {location: int(view.storage_offset()) * view.itemsize for location, view in views.items()}
        ends = [starts[at] + span(tuple(view.shape), view.stride()) * view.itemsize for at, view in views.items()]
        first, any_view = min(starts.values()) // ALIGNMENT * ALIGNMENT, next(iter(views.values()))
        used = any_view.new_empty(0, dtype=torch.uint8).set_(any_view.untyped_storage())[first : max(ends)]
        slot = self._take(used.numel())
        self._link.arena.raw(slot).copy_(used)
        return {location: (slot, view.stride(), starts[location] - first) for location, view in views.items()}

    def _take(self, size: int) -> Slot:
        while True:
            for segment, capacity in enumerate(self._link.arena.sizes(self._area)):
                if self._used[segment] + aligned(size) <= capacity:
                    slot = Slot(self._area, segment, self._used[segment], size)
                    self._used[segment] += aligned(size)
                    return slot
            self._link.grow(self._area, aligned(size))


def into_slots_of(expected: Value, link: Link) -> Keep:
    """Stores each tensor where the answer's counterpart lies, if it has that one's shape and fits."""
    counterparts = tensors(expected)

    def keep(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
        counterpart = counterparts.get(location)
        if counterpart and (place := in_dtype(counterpart, value.dtype)).same_kind(value):
            copy_into(link.arena.tensor(place), tensor)
        return value

    return keep
