"""Its float32 output is mostly rounding noise, so the first step alone decides."""

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return (x + 2**22) - 2**22


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
