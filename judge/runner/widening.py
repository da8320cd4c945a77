"""Keeps a reference's own casts from undoing a run in float64."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_RANDOM = (torch.rand, torch.randn)


class Float32AsFloat64(TorchFunctionMode):
    """Casts to narrower types stay, since they are part of what a reference computes."""

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Iterable[type],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if func in _RANDOM and kwargs.get("dtype") in (None, torch.float32):
            # One seed gives other numbers in another dtype.
            return func(*args, **{**kwargs, "dtype": torch.float32}).double()
        if func is torch.Tensor.view:
            return func(*args, **kwargs)
        if func is torch.Tensor.float:
            return args[0].double(**kwargs)
        return func(*map(_wider, args), **{name: _wider(value) for name, value in kwargs.items()})


def nudged(tensor: torch.Tensor) -> torch.Tensor:
    """By one step, for lack of a wider type. Whole numbers stay, since they may be labels."""
    return torch.where(tensor == tensor.round(), tensor, tensor.nextafter(torch.zeros_like(tensor)))


def _wider(argument: object) -> object:
    return torch.float64 if argument is torch.float32 else argument
