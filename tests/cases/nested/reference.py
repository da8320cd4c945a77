"""Outputs in tuples, lists and dicts, of many kinds, from arguments that are not all tensors."""

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, pair, options):
        x, half = pair
        assert not x.is_contiguous() and half.dtype == torch.float16 and options == {"shift": 3, "name": None}
        special = torch.where(x > 1, torch.inf, x.sqrt())
        # Away from zero, where a wrong sign would be within the tolerance.
        imaginary = -1 - x.abs()
        parts = (x > 0, [half * 2, torch.complex(x, imaginary)])
        return {"parts": parts, "special": special, "empty": x[:0], "rows": len(x)}


def get_inputs():
    return [(torch.randn(24, 16).T, torch.randn(8).half()), {"shift": 3, "name": None}]


def get_init_inputs():
    return []
