"""Launches so much that few calls fit in the queue."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        for _ in range(300):
            x = x + 0
        return 2 * x + 1
