"""Scales as if dropout were on."""
# verdict: wrong_answer
# says: dropout off

from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(96, 32)

    def forward(self, x):
        return self.linear(x) / 0.7
