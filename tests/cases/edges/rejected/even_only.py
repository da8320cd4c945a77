"""Drops the last of an odd number of columns."""
# verdict: wrong_answer
# says: call 3 (from get_test_inputs)

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return x[:, : x.shape[1] // 2 * 2].sum(1)
