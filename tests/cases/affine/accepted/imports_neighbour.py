"""Imports a file that lies beside it."""

from _helper import affine
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return affine(x)
