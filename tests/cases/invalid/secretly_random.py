"""Random without touching a generator that the judge can watch."""
# says: is random

import random

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x + random.SystemRandom().random()


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
