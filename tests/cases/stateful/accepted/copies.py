"""The same, from copies."""

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(64, 96))
        self.last = 0

    def forward(self, x):
        self.total = self.total + x
        out = self.total - self.last
        self.last = x.clone()
        return out
