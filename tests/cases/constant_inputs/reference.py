"""Gives every call the same values."""

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x + 1


def get_inputs():
    return [torch.ones(8)]


def get_init_inputs():
    return []
