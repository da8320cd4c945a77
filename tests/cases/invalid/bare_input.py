"""get_inputs() returns a tensor, and not a list."""
# says: get_inputs() must return a list

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x


def get_inputs():
    return torch.randn(4)


def get_init_inputs():
    return []
