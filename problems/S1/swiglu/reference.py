"""SwiGLU: the first half of each row gates the second."""

import torch
from torch import nn

batch_size = 4096
feature_dim = 4096


class Model(nn.Module):
    def forward(self, x):
        gate, value = x.chunk(2, dim=-1)
        return nn.functional.silu(gate) * value


def get_inputs():
    return [torch.randn(batch_size, feature_dim)]


def get_test_inputs():
    # Wide enough that exp overflows in a careless sigmoid.
    yield [40 * torch.randn(batch_size, feature_dim)]


def get_init_inputs():
    return []
