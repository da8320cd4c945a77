"""Wants a constructor argument that the problem does not give."""
# verdict: runtime_error
# says: width

from torch import nn


class ModelNew(nn.Module):
    def __init__(self, width):
        super().__init__()
