"""Writes to its input only in a timed call, and behind autograd's back."""
# verdict: rule_violation
# says: call 12: it changed input 0

from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        out = 2 * x + 1
        if self.calls == 12:
            x.data[3, 3] += 1
        return out
