"""What happens to the memory of a call's inputs and outputs once the call is over."""

import random

import torch

_POISON = 0xFF  # NaN in every floating-point type.
_MAX_HELD = 22


class Recycler:
    """Poisons memory, so that no right answer goes back to the allocator, and holds some of it for a while.

    That moves later calls' tensors about. A short kernel's time depends by 3% on where they lie.
    """

    def __init__(self, held_bytes: int) -> None:
        self._held_bytes = held_bytes
        self._held: list[torch.UntypedStorage] = []
        self._chance = random.Random()

    def take(self, storages: list[torch.UntypedStorage]) -> None:
        """Memory that the model still refers to is left alone."""
        # A storage that cannot be resized is memory borrowed from elsewhere.
        released = [each for each in storages if each.resizable() and torch._C._storage_Use_Count(each._cdata) == 1]
        for storage in released:
            torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).fill_(_POISON)
        self._held += released
        while self._held:
            sizes = [storage.nbytes() for storage in self._held]
            too_large = sum(sizes) > self._held_bytes
            if not too_large and len(sizes) <= _MAX_HELD:
                break
            # At random, so that inputs and outputs meet in many pairings.
            del self._held[self._chance.choices(range(len(sizes)), sizes if too_large else None)[0]]
