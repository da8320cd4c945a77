"""Half of every answer is the same from call to call."""

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x.triu()


def get_inputs():
    return [torch.randn(256, 256)]


def get_init_inputs():
    return []
