"""Where a call's tensors lie, and what happens to their memory afterwards.

A kernel's time depends a little on its small tensors' addresses, so those move from call to call. Large ones move only
from batch to batch, since moving them for every call makes kernels slower.
"""

import random

import torch

_POISON = 0xFF  # NaN in every floating-point type.
_CHANCE = random.SystemRandom()


class Placement:
    """For one call."""

    def __init__(self, device: torch.device, scatter_bytes: int) -> None:
        self._device = device
        self._storages: list[torch.UntypedStorage] = []
        # The call's small tensors, its outputs among them, come after this one.
        self._spacer = torch.empty(_CHANCE.randint(0, scatter_bytes), dtype=torch.uint8, device=device)

    def copy(self, raw: torch.Tensor) -> torch.Tensor:
        return self.adopt(raw.to(self._device, copy=True))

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
