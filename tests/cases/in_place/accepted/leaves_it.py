"""Leaves it alone, and needs the values from before the reference ran."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        return (x + x.abs()) / 2 + y + (x.min() >= 0)
