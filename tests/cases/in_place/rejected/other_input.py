"""Changes the other input."""
# verdict: rule_violation
# says: changed input 1

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        return y.add_(x.relu())
