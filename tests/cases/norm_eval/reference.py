"""Batch norm in the default mode, which is eval."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(96)

    def forward(self, x):
        return self.norm(x)


def get_inputs():
    return [3 * torch.randn(64, 96) + 1]


def get_init_inputs():
    return []
