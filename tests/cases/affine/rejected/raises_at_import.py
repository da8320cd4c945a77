"""Imports what is not there."""
# verdict: runtime_error
# says: while loading
# says: no_such_package

import no_such_package  # noqa: F401  # place: here
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
