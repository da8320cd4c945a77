"""Memory that the referee allocates and a runner maps too. Arenas are made of it."""

import mmap
from typing import Protocol

import torch

from judge.devices.host import available_memory, sealed_memory


class SharedMemory(Protocol):
    is_on_host: bool
    chunk: int
    """How many of its values to compare at a time."""

    def allocate(self, size: int) -> tuple[torch.Tensor, int]:
        """Gives at least `size` bytes, and the descriptor that shares them."""
        ...

    def attach(self, descriptor: int, size: int) -> torch.Tensor: ...

    def free(self) -> int:
        """Says how many bytes are left."""
        ...


class HostMemory:
    is_on_host = True
    chunk = 2**18

    def allocate(self, size: int) -> tuple[torch.Tensor, int]:
        descriptor = sealed_memory(size)
        return self.attach(descriptor, size), descriptor

    def attach(self, descriptor: int, size: int) -> torch.Tensor:
        return torch.frombuffer(mmap.mmap(descriptor, size), dtype=torch.uint8)

    def free(self) -> int:
        return available_memory()
