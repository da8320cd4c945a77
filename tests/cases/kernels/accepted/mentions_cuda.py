"""Has no __global__ function, and so is timed on the CPU."""
# device: cpu

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x.sum(1), self.scale * x
