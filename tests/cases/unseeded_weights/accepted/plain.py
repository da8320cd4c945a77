"""Gets the weights by name."""

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(96))

    def forward(self, x):
        return x * self.scale
