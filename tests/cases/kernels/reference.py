"""Row sums and a scaled copy, for CUDA entries. No size is a multiple of a warp or of 16 bytes."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.rand(1) + 1)

    def forward(self, x):
        return x.sum(1), self.scale * x


def get_inputs():
    return [torch.randn(7, 1001)]


def get_init_inputs():
    return []
