"""The same layer."""

from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(96)

    def forward(self, x):
        return self.norm(x)
