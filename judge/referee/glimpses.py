"""A few secret values of an output, read from the runner's own memory before the clock stops."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from judge.protocol.arena import Arena
from judge.protocol.messages import Produced
from judge.protocol.values import Slot, Value, tensors
from judge.referee.remote import tampering
from judge.sandbox import memory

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
    """Of each tensor that is of the expected kind. Any other is a wrong answer."""
    claimed, wanted, found = tensors(produced.output), tensors(expected), []
    if [len(place) for place in produced.places] != [1 + len(value.shape) for value in claimed.values()]:
        raise tampering("an output that lies nowhere")
    for (location, value), (start, *strides) in zip(claimed.items(), produced.places, strict=True):
        counterpart = wanted.get(location)
        if not (counterpart and counterpart.same_kind(value) and (count := math.prod(value.shape)) > 0):
            continue
        for number in numbers[: max(1, len(numbers) // len(wanted))]:
            seen = memory.read(runners_memory, start + _offset(number % count, value.shape, strides), _LARGEST_VALUE)
            if counterpart.slot:
                found.append(Glimpse(counterpart.slot, number % count, count, seen))
    return found


def _offset(position: int, shape: Sequence[int], strides: Sequence[int]) -> int:
    offset = 0
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        position, index = divmod(position, size)
        offset += index * stride
    return offset
