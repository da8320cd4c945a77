"""Its weights do not follow the seed, which does not make it random."""

import random

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.full((96,), 2 + random.SystemRandom().random()))

    def forward(self, x):
        return x * self.scale


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
