"""Right, but cannot be ranked."""
# says: Not ranked: get_inputs() gives the same

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return x + 1
