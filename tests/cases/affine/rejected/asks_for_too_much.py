"""Asks the allocator for a petabyte."""
# verdict: memory_limit
# says: out of memory

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return x.new_empty(2**48)  # place: here
