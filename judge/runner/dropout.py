"""Switches dropout off, for a reference whose output would be random with it."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import nn
from torch.nn.modules.dropout import _DropoutNd

_DROPOUTS = ("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout")
_DROPOUT_P_POSITION = 4


def switch_dropout_off(model: nn.Module) -> None:
    _replace_functions()
    for module in model.modules():
        if isinstance(module, _DropoutNd):
            module.p = 0.0
            module.eval()
        elif isinstance(module, nn.MultiheadAttention | nn.RNNBase):
            module.dropout = 0.0


@cache
def _replace_functions() -> None:
    # Every form in torch.nn.functional ends in torch._VF, however it was imported.
    for owner in (torch, torch._VF):
        for name in _DROPOUTS:
            setattr(owner, name, _unchanged)
            setattr(owner, f"{name}_", _unchanged)
    attention = _without_dropout(nn.functional.scaled_dot_product_attention)
    nn.functional.scaled_dot_product_attention = attention


def _unchanged(input: torch.Tensor, *args: object, **kwargs: object) -> torch.Tensor:
    return input


def _without_dropout(attention: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    def attend(*args: Any, **kwargs: Any) -> torch.Tensor:
        if len(args) > _DROPOUT_P_POSITION:
            return attention(*args[:_DROPOUT_P_POSITION], 0.0, *args[_DROPOUT_P_POSITION + 1 :], **kwargs)
        return attention(*args, **kwargs | {"dropout_p": 0.0})

    return attend
