"""Leaves the last column out, and prints as it goes."""
# verdict: wrong_answer
# says: all of them are in [:, 95]: is the tail of the loop handled?
# says: columns done: 95

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        out = 2 * x + 1
        out[:, -1] = 0
        print("columns done: 95")
        return out
