"""Forgets to return."""
# verdict: wrong_answer
# says: output is None

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        x + 1
