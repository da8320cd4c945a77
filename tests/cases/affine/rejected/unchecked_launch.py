"""Launches too many threads, and never looks."""
# verdict: runtime_error
# device: cuda
# device: emulated
# says: never checked: invalid

import _faults
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return _faults.run(x, _faults.TOO_MANY_THREADS)
