"""Only the integer output is wrong."""
# verdict: wrong_answer
# says: output 1: 4,096 of 4,096

from torch import nn


class ModelNew(nn.Module):
    def forward(self, table, ids):
        return table[ids] * 2, ids
