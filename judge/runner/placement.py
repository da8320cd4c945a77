"""Where a call's inputs lie in the runner's own memory, and what happens to a call's memory afterwards."""

from collections.abc import Hashable

import torch

from judge.protocol.arena import Arena
from judge.protocol.values import Container, Slot, slots

_POISON = 0xFF  # NaN in every floating-point type.


class Placement:
    def __init__(self) -> None:
        self._inputs: list[torch.Tensor] = []
        self._tensors: dict[Hashable, torch.Tensor] = {}
        self._outputs: list[torch.UntypedStorage] = []

    def place_inputs(self, arena: Arena, inputs: Container, device: torch.device) -> dict[Slot, torch.Tensor]:
        """Copies the inputs' bytes over those of the call before, if these are still held and of the same sizes."""
        raws = {slot: arena.raw(slot) for slot in slots(inputs)}
        if [own.numel() for own in self._inputs] == [raw.numel() for raw in raws.values()]:
            for own, raw in zip(self._inputs, raws.values(), strict=True):
                own.copy_(raw)
        else:
            self.release_inputs()
            self._inputs = [raw.to(device, copy=True) for raw in raws.values()]
        return dict(zip(raws, self._inputs, strict=True))

    def as_before(self, tensor: torch.Tensor) -> torch.Tensor:
        """Gives the object that was this view in the call before, since some models key a graph on its identity."""
        if tensor.requires_grad:
            return tensor  # An earlier one may have a gradient or hooks by now.
        view = _view_of(tensor)
        if view not in self._tensors or _view_of(self._tensors[view]) != view:
            self._tensors[view] = tensor
        return self._tensors[view]

    def note_output(self, tensor: torch.Tensor) -> torch.Tensor:
        # A storage that cannot be resized is memory borrowed from elsewhere.
        if (storage := tensor.untyped_storage()).resizable():
            self._outputs.append(storage)
        return tensor

    def release_outputs(self) -> None:
        _release(self._outputs)

    def release_inputs(self) -> bool:
        """Lets the inputs go, and says whether the model still refers to any."""
        storages = [own.untyped_storage() for own in self._inputs]
        self._inputs, self._tensors = [], {}
        return _release(storages)


def _view_of(tensor: torch.Tensor) -> Hashable:
    return tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride(), tensor.requires_grad


def _release(storages: list[torch.UntypedStorage]) -> bool:
    """Poisons what nothing else refers to, so that no right answer goes back to the allocator. True if any is left."""
    is_any_left = False
    while storages:
        storage = storages.pop()
        if torch._C._storage_Use_Count(storage._cdata) == 1:
            torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).fill_(_POISON)
        else:
            is_any_left = True
    return is_any_left
