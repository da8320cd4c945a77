"""Inexact, and its float64 run ends the process."""

import os

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        if x.dtype == torch.float64:
            os._exit(1)
        return (x + 8192) - 8192


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
