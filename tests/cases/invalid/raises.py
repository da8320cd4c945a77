"""Raises in forward."""
# says: fails in forward
# says: AttributeError

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x.no_such_method()  # place: here


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
