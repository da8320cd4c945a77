"""Tensors that claim to be on a GPU and hold no data, so that an entry can be called where there is no GPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

NOWHERE = torch.device("meta")
_GPU = torch.device("cuda", 0)
_CLAIMS: dict[object, object] = {
    torch.Tensor.is_cuda.__get__: True,  # type: ignore[attr-defined]
    torch.Tensor.device.__get__: _GPU,
    torch.Tensor.get_device: 0,
}


class WithoutData(TorchFunctionMode):
    """Puts what is meant for the GPU on torch's meta device, which works out only shapes and dtypes."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> object:
        if func in _CLAIMS and args[0].is_meta:
            return _CLAIMS[func]
        if func is torch.Tensor.cuda:
            return args[0].to(NOWHERE)
        if func is not torch.device:
            args, kwargs = tree_map(lambda item: NOWHERE if _names_a_gpu(item) else item, (args, kwargs))
        return func(*args, **(kwargs or {}))


def _names_a_gpu(item: object) -> bool:
    return isinstance(item, str | torch.device) and str(item).partition(":")[0] == "cuda"
