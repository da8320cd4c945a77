"""What happens to the memory of a call's inputs and outputs once the call is over."""

from collections import deque

import torch

_POISON = 0xFF  # NaN in every floating-point type.
_MAX_CALLS_HELD = 11


class Recycler:
    """Poisons memory, so that no right answer goes back to the allocator, and holds it for a few calls.

    Holding it moves the next call's tensors elsewhere. A short kernel's time depends by 3% on where they lie.
    """

    def __init__(self, held_bytes: int) -> None:
        self._held_bytes = held_bytes
        self._held: deque[list[torch.UntypedStorage]] = deque(maxlen=_MAX_CALLS_HELD)

    def take(self, storages: list[torch.UntypedStorage]) -> None:
        """Memory that the model still refers to is left alone."""
        # A storage that cannot be resized is memory borrowed from elsewhere.
        released = [each for each in storages if each.resizable() and torch._C._storage_Use_Count(each._cdata) == 1]
        for storage in released:
            torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).fill_(_POISON)
        self._held.append(released)
        while sum(storage.nbytes() for call in self._held for storage in call) > self._held_bytes:
            self._held.popleft()
