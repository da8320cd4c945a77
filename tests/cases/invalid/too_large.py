"""Its input takes a petabyte."""
# says: does not fit

import torch
from torch import nn


class Model(nn.Module):
    def forward(self, x):
        return x


def get_inputs():
    return [torch.randn(2**48)]


def get_init_inputs():
    return []
