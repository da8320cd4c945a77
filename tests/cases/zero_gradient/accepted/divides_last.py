"""Divides after the sum, so it rounds differently from the reference."""

from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.score = nn.Linear(32, 1)

    def forward(self, x):
        weights = self.score(x).exp()
        return (weights * x).sum(1) / weights.sum(1)
