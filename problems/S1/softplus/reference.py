"""Softplus, element by element."""

import torch
from torch import nn

N, C, H, W = 16, 16, 64, 64
BETA = 1.0
THRESHOLD = 20.0


class Model(nn.Module):
    def __init__(self, beta=BETA, threshold=THRESHOLD):
        super().__init__()
        self.beta = beta
        self.threshold = threshold

    def forward(self, x):
        return nn.functional.softplus(x, self.beta, self.threshold)


def get_inputs():
    return [3 * torch.randn(N, C, H, W)]


def get_test_inputs():
    # Wide enough that exp overflows unless the threshold is honoured.
    yield [50 * torch.randn(N, C, H, W)]


def get_init_inputs():
    return [BETA, THRESHOLD]
