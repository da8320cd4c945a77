"""Returns what cannot be compared."""
# says: output 1 is an object of type object

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x, object()


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
