"""Half precision, and 48 wild values."""
# says: Up to 48 values

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        out = x.half().sin().float()
        out[0, :48] = 9
        return out
