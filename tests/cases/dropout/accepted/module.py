"""Keeps a dropout module."""
# says: dropout off

from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(96, 32)
        self.drop = nn.Dropout(0.3)

    def forward(self, x):
        return self.drop(self.linear(x))
