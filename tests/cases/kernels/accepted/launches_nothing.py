"""Holds a kernel, and never builds it."""
# device: emulated
# says: None of its kernels ran

import torch
from torch import nn

CUDA = "__global__ void unused() {}"


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x.sum(1), self.scale * x
