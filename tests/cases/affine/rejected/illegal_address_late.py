"""Faults in a timed call, while the gate is shut."""
# verdict: runtime_error
# device: cuda
# device: emulated
# says: illegal memory access

import _faults
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return _faults.run(x, _faults.ILLEGAL_ADDRESS) if self.calls == 10 else 2 * x + 1
