"""Returns a strided view whose memory holds the opposite of its values."""

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        total = sum(torch.sin(k * x) for k in range(1, 33))
        return torch.complex(total, -total).conj().imag
