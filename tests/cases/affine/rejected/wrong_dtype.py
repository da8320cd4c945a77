"""Right values in float64."""
# verdict: wrong_answer
# says: dtype float64, expected float32

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return (2 * x + 1).double()
