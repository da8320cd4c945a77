"""Batch norm with dropout: switching dropout off must leave the norm in train mode."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(96)
        self.drop = nn.Dropout(0.3)

    def forward(self, x):
        return self.drop(self.norm(x))


def get_inputs():
    return [3 * torch.randn(64, 96) + 1]


def get_init_inputs():
    return []
