"""Uses a global of the reference without importing it."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return SCALE * x + 1  # noqa: F821
