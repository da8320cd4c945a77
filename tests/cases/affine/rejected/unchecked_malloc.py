"""Asks cudaMalloc for 32 TiB, and never looks."""
# verdict: memory_limit
# device: cuda
# says: out of memory

import _faults
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return _faults.run(x, _faults.HUGE_MALLOC)
