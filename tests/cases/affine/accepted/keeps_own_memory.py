"""Returns memory that it filled once and keeps, which must not be poisoned."""

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("out", torch.ones(2, 64, 96))

    def forward(self, x):
        self.out[0].copy_(x * 2 + self.out[1])
        return self.out[0]
