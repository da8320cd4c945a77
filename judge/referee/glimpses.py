"""A few secret values of an output, read from the runner's own memory before the clock stops."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch

from judge.protocol.arena import Arena
from judge.protocol.messages import Produced
from judge.protocol.values import Slot, TensorValue, Value, tensors
from judge.referee.remote import tampering
from judge.sandbox import memory

Positions = TypeVar("Positions", int, torch.Tensor)
_VALUES = 16
_LARGEST_VALUE = 16
_CHANCE = random.SystemRandom()


@dataclass(frozen=True)
class Glimpse:
    slot: Slot
    """Where the whole tensor is to be copied."""
    position: int
    count: int
    seen: bytes

    def matches(self, arena: Arena) -> bool:
        size = self.slot.size // self.count
        return bytes(arena.raw(self.slot)[self.position * size :][:size].tolist()) == self.seen[:size]


def secret_numbers() -> list[int]:
    return [_CHANCE.getrandbits(64) for _ in range(_VALUES)]


def glimpse(runners_memory: int, produced: Produced, expected: Value, numbers: Sequence[int]) -> list[Glimpse]:
    found, wanted = [], len(tensors(expected))
    for value, start, strides in placed_tensors(produced, expected):
        count = math.prod(value.shape)
        for number in numbers[: max(1, len(numbers) // wanted)]:
            seen = memory.read(runners_memory, start + offset_of(number % count, value.shape, strides), _LARGEST_VALUE)
            if value.slot:
                found.append(Glimpse(value.slot, number % count, count, seen))
    return found


def placed_tensors(produced: Produced, expected: Value) -> Iterator[tuple[TensorValue, int, list[int]]]:
    """Each expected tensor that has values, with the claimed address and strides. One of another kind is left out."""
    claimed, wanted = tensors(produced.output), tensors(expected)
    if [len(place) for place in produced.places] != [1 + len(value.shape) for value in claimed.values()]:
        raise tampering("an output that lies nowhere")
    for (location, value), (start, *strides) in zip(claimed.items(), produced.places, strict=True):
        if (counterpart := wanted.get(location)) and counterpart.same_kind(value) and 0 not in value.shape:
            yield counterpart, start, strides


def offset_of(position: Positions, shape: Sequence[int], strides: Sequence[int]) -> Positions:
    offset = 0 * position
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        position, offset = position // size, offset + position % size * stride
    return offset
