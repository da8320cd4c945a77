"""Raises in forward."""
# verdict: runtime_error
# says: ValueError: out of memory, it claims

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        raise ValueError("out of memory, it claims")  # place: here
