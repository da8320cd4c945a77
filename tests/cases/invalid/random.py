"""Adds noise that is not dropout."""
# says: is random

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x + torch.rand_like(x)


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
