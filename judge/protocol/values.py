"""Descriptions of arguments and outputs. The tensors' bytes lie in shared memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from judge.common.codec import Tagged

Area = Literal["inputs", "outputs", "weights", "replica", "reruns", "candidate", "compared"]
"""Inputs and outputs never share a segment, so that revealing inputs cannot reveal answers."""
Key = str | int
Location = tuple[Key, ...]

# What cudaMalloc and PyTorch's allocator guarantee.
ALIGNMENT = 512


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


@dataclass(frozen=True)
class Slot:
    area: Area
    segment: int
    offset: int
    size: int


class TensorValue(Tagged, frozen=True):
    dtype: str
    shape: tuple[int, ...]
    device: str
    slot: Slot | None = None
    strides: tuple[int, ...] | None = None
    """None for a contiguous tensor that fills its slot."""
    offset: int = 0
    """In bytes, from the start of the slot, which views of one tensor share."""
    requires_grad: bool = False

    def same_kind(self, other: "TensorValue") -> bool:
        return (self.dtype, self.shape, self.device) == (other.dtype, other.shape, other.device)


class Constant(Tagged, frozen=True):
    value: bool | int | float | str | None


class Foreign(Tagged, frozen=True):
    """An object that the judge cannot carry or compare."""

    description: str


class Container(Tagged, frozen=True):
    kind: Literal["tuple", "list", "dict", "written"]
    """The last is an answer of `output` and of written arguments or gradients, each under its name."""
    items: "tuple[tuple[Key, Value], ...]"
    named: tuple[str, tuple[str, ...]] | None = None
    """For a named tuple: the name of its type, and its fields."""

    def __post_init__(self) -> None:
        # One check might read the first of two items with one key, and another the second.
        if len(dict(self.items)) != len(self.items):
            raise ValueError("a key stands twice")


Leaf = TensorValue | Constant | Foreign
Value = Leaf | Container


def leaves(value: Value, location: Location = ()) -> Iterator[tuple[Location, Leaf]]:
    if isinstance(value, Container):
        for key, item in value.items:
            yield from leaves(item, (*location, key))
    else:
        yield location, value


def tensors(value: Value) -> dict[Location, TensorValue]:
    return {location: leaf for location, leaf in leaves(value) if isinstance(leaf, TensorValue)}


def slots(value: Value) -> list[Slot]:
    return list(dict.fromkeys(tensor.slot for tensor in tensors(value).values() if tensor.slot))


def answer_parts(answer: Value) -> dict[str, Value]:
    """Splits an answer into `output` and the arguments that were written to, such as `input 1`."""
    if isinstance(answer, Container) and answer.kind == "written":
        return {str(name): part for name, part in answer.items}
    return {"output": answer}


def named_leaves(answer: Value) -> Iterator[tuple[str, Leaf]]:
    for root, part in answer_parts(answer).items():
        for location, leaf in leaves(part):
            yield place_name(root, location), leaf


def with_leaves(answer: Value, change: Callable[[str, Leaf], Leaf]) -> Value:
    """Rebuilds an answer with each leaf as `change` gives it. That gets the names that `named_leaves` has."""

    def rebuilt(value: Value, root: str, location: Location) -> Value:
        if not isinstance(value, Container):
            return change(place_name(root, location), value)
        items = tuple((key, rebuilt(item, root, (*location, key))) for key, item in value.items)
        return Container(value.kind, items, value.named)

    parts = tuple((root, rebuilt(part, root, ())) for root, part in answer_parts(answer).items())
    return Container("written", parts) if isinstance(answer, Container) and answer.kind == "written" else parts[0][1]


def stored_size(value: Value) -> int:
    return sum(aligned(slot.size) for slot in slots(value))


def place_name(root: str, location: Location) -> str:
    """Names a location, as in `output`, `output 1` or `output 1['mask']`."""
    if location and isinstance(location[0], int):
        root, location = f"{root} {location[0]}", location[1:]
    return root + "".join(f"[{key!r}]" for key in location)
