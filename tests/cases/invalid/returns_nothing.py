"""Forgets to return."""
# says: returns nothing

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        x + 1


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
