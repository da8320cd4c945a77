"""Where a call's tensors lie, and what happens to their memory afterwards.

A kernel's time depends by a few percent on its tensors' addresses, so they move from call to call. They move only a
little, because memory that the GPU has not touched lately is slower to reach.
"""

import random

import torch

from judge.protocol.values import ALIGNMENT

_POISON = 0xFF  # NaN in every floating-point type.
_SMALL_BYTES = 2**20  # PyTorch's allocator keeps tensors up to this size apart from the others.
_CHANCE = random.SystemRandom()


class Placement:
    """For one call."""

    def __init__(self, device: torch.device, scatter_bytes: int) -> None:
        self._device = device
        self._scatter_bytes = scatter_bytes
        self._storages: list[torch.UntypedStorage] = []
        # The call's small tensors, its outputs among them, come after this one.
        self._spacer = self._empty(_offset(min(scatter_bytes, _SMALL_BYTES)))

    def copy(self, raw: torch.Tensor) -> torch.Tensor:
        if raw.numel() <= _SMALL_BYTES or not self._scatter_bytes:
            return self.adopt(raw.to(self._device, copy=True))
        room, start = self.adopt(self._empty(raw.numel() + self._scatter_bytes)), _offset(self._scatter_bytes)
        # Its own storage and version, so that it looks like any new tensor.
        return self._empty(0).set_(room.untyped_storage()[start : start + raw.numel()]).copy_(raw).data

    def adopt(self, tensor: torch.Tensor) -> torch.Tensor:
        # A storage that cannot be resized is memory borrowed from elsewhere.
        if (storage := tensor.untyped_storage()).resizable():
            self._storages.append(storage)
        return tensor

    def release(self) -> None:
        """Poisons what the model no longer refers to, so that no right answer goes back to the allocator."""
        while self._storages:
            storage = self._storages.pop()
            if torch._C._storage_Use_Count(storage._cdata) == 1:
                torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).fill_(_POISON)
        del self._spacer

    def _empty(self, size: int) -> torch.Tensor:
        return torch.empty(size, dtype=torch.uint8, device=self._device)


def _offset(limit: int) -> int:
    return ALIGNMENT * _CHANCE.randint(0, limit // ALIGNMENT)
