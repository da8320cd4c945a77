"""Inexact, and cannot run in float64."""

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        assert x.dtype == torch.float32
        return (x + 8192) - 8192


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
