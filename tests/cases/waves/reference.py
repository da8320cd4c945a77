"""Much arithmetic on little data, so that hiding the work would pay."""

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return sum(torch.sin(k * x) for k in range(1, 33))


def get_inputs():
    return [torch.randn(512, 512)]


def get_init_inputs():
    return []
