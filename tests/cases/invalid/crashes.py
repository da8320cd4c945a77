"""Reads address zero."""
# says: SIGSEGV

import ctypes

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        ctypes.string_at(0)  # place: here


def get_inputs():
    return [torch.randn(64, 96)]


def get_init_inputs():
    return []
