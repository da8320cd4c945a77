"""Each answer depends on all earlier calls, and on the very tensor that the last call was given."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(64, 96))
        self.last = 0

    def forward(self, x):
        self.total += x
        out = self.total - self.last
        self.last = x
        return out


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []


def get_test_inputs():
    for scale in (0.5, 2):
        yield [scale * torch.randn(64, 96)]
