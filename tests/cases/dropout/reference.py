"""Random in train mode, through a module and a function."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(96, 32)
        self.drop = nn.Dropout(0.3)

    def forward(self, x):
        return nn.functional.dropout(self.drop(self.linear(x)), 0.1, self.training)


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
