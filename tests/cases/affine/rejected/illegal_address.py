"""Writes through a null pointer."""
# verdict: runtime_error
# device: cuda
# device: emulated
# says: illegal memory access

import _faults
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return _faults.run(x, _faults.ILLEGAL_ADDRESS)
