"""Handles any shape."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return x.double().sum(1).float()
