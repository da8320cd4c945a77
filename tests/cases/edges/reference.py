"""Has further inputs of other shapes, and a generator that fixes its own seed and cannot run on a GPU."""

import torch
from torch import nn


def draw(*shape):
    torch.manual_seed(0)
    torch.rand(1, generator=torch.Generator())
    return torch.randn(shape)


class Model(nn.Module):
    def forward(self, x):
        return x.sum(1)


def get_inputs():
    return [draw(64, 96)]


def get_init_inputs():
    return []


def get_test_inputs():
    yield [draw(0, 5)]
    yield [draw(2000, 1001)]
