"""Right values in another memory layout."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return (2 * x.T.contiguous() + 1).T
