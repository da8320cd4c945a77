"""Draws a model's large random weights on the run's device, where torch would take seconds on one core of the host.

The values follow from the seed and have the distribution that was asked for, but are not those that torch would draw.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from judge.protocol.messages import LargeDraw

_LEAST_VALUES = 2**24
_METHODS = ("normal_", "uniform_")
"""All of `torch.nn.init` draws through these."""
_FACTORIES = {torch.randn: "normal_", torch.rand: "uniform_"}
_READS_NO_VALUES = {
    *(getattr(torch.Tensor, name) for name in ("dim", "size", "numel", "requires_grad_")),
    *(getattr(torch.Tensor, name).__get__ for name in ("shape", "ndim", "dtype", "device", "grad_fn", "requires_grad")),
}


class _Deferred(NamedTuple):
    view: Hashable
    draw: Callable[[], torch.Tensor]


class LargeDraws(TorchFunctionMode):
    """Defers each large draw until its values are read, so that most weights never pass through the host.

    Until then the tensor has no memory, so code that reads it without calling torch from Python fails.
    """

    def __init__(self, device: torch.device, on_deferring: Callable[[], None] = lambda: None) -> None:
        super().__init__()
        self._device = device
        self._on_deferring = on_deferring
        self._deferred = WeakKeyDictionary[torch.UntypedStorage, _Deferred]()
        self.made: list[LargeDraw] = []

    def construct(self, constructor: Callable[..., object], *arguments: object) -> object:
        """Calls a model's constructor. Its large random parameters are then on the device already."""
        with self._drawing_here(), self:
            model = constructor(*arguments)
        if self._deferred and isinstance(model, nn.Module):
            for parameter in filter(self._is_deferred, model.parameters()):
                deferred = self._deferred[parameter.untyped_storage()]
                if deferred.view == _view_of(parameter):
                    parameter.data = deferred.draw()
        for storage in list(self._deferred):
            self._fill(storage)
        return model

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> object:
        kwargs = kwargs or {}
        if torch.compiler.is_compiling():
            return func(*args, **kwargs)
        if func in _FACTORIES and not kwargs.keys() & {"generator", "out"}:
            tensor = torch.empty(*args, **kwargs | {"requires_grad": False})
            return getattr(tensor, _FACTORIES[func])().requires_grad_(kwargs.get("requires_grad", False))
        if self._deferred and func not in _READS_NO_VALUES:
            for tensor in filter(self._is_deferred, tree_leaves((args, kwargs))):
                self._fill(tensor.untyped_storage())
        return func(*args, **kwargs)

    @contextmanager
    def _drawing_here(self) -> Iterator[None]:
        # A mode does not see what happens inside the functions of `torch.nn.init`.
        with ExitStack() as stack:
            for name in _METHODS:
                setattr(torch.Tensor, name, self._in_place_of(name))
                stack.callback(delattr, torch.Tensor, name)
            yield

    def _in_place_of(self, name: str) -> Callable[..., torch.Tensor]:
        fill = getattr(torch.Tensor, name)

        def draw(tensor: torch.Tensor, *args: Any, generator: Any = None, **kwargs: Any) -> torch.Tensor:
            with torch._C.DisableTorchFunction():
                if self._is_deferred(tensor):
                    self._fill(tensor.untyped_storage())
                if generator is None and _can_be_deferred(tensor):
                    self._defer(tensor, name, args, kwargs)
                    return tensor
            drawn: torch.Tensor = fill(tensor, *args, generator=generator, **kwargs)
            return drawn

        return draw

    def _defer(self, tensor: torch.Tensor, name: str, args: Any, kwargs: Any) -> None:
        self._on_deferring()
        seed = int(torch.randint(2**62, (), device="cpu"))
        self.made.append(LargeDraw(name, tensor.numel(), seed))
        # It must not refer to the tensor, or a parameter's old storage would stay in use and be filled.
        shape, dtype, device = tensor.shape, tensor.dtype, self._device

        def draw() -> torch.Tensor:
            values = torch.empty(shape, dtype=dtype, device=device)
            getattr(values, name)(*args, generator=torch.Generator(device).manual_seed(seed), **kwargs)
            return values

        self._deferred[tensor.untyped_storage()] = _Deferred(_view_of(tensor), draw)
        tensor.untyped_storage().resize_(0)

    def _is_deferred(self, item: Any) -> bool:
        return _is_plain(item) and item.untyped_storage() in self._deferred

    def _fill(self, storage: torch.UntypedStorage) -> None:
        values = self._deferred.pop(storage).draw()
        storage.resize_(values.nbytes)
        storage.copy_(values.untyped_storage())


def _view_of(tensor: torch.Tensor) -> Hashable:
    return tensor.dtype, tensor.shape, tensor.stride()


def _is_plain(item: Any) -> bool:
    return type(item) in (torch.Tensor, nn.Parameter) and item.is_cpu and item.layout == torch.strided


def _can_be_deferred(tensor: torch.Tensor) -> bool:
    if not (_is_plain(tensor) and tensor.numel() >= _LEAST_VALUES and tensor.is_contiguous()):
        return False
    storage = tensor.untyped_storage()
    # Torch refuses to draw into a tensor that records gradients, and should say so itself.
    is_refused = tensor.requires_grad and torch.is_grad_enabled()
    return storage.resizable() and storage.nbytes() == tensor.nbytes and not is_refused
