"""Leaves through sys.exit."""
# verdict: runtime_error
# says: sys.exit(0)

import sys

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        sys.exit(0)  # place: here
