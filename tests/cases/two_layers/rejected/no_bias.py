"""Drops the last bias."""
# verdict: wrong_answer
# says: values are off

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.up = nn.Linear(width, 2 * width)
        self.down = nn.Linear(2 * width, width)

    def forward(self, x):
        return torch.relu(self.up(x)) @ self.down.weight.T
