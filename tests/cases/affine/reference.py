"""A trivial problem, for entries that go wrong in other ways than their arithmetic."""

import torch
from torch import nn

SCALE = 2


class Model(nn.Module):
    def forward(self, x):
        return SCALE * x + 1


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
