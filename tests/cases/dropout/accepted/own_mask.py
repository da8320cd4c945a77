"""Wrote its own dropout."""
# says: dropout off

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(96, 32)

    def forward(self, x):
        x = self.linear(x)
        return x * (torch.rand_like(x) > 0.3) / 0.7 if self.training else x
