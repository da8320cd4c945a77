"""Changes it too."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        return x.relu_().add_(y)
