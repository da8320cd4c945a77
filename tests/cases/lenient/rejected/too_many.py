"""96 wild values, where 61 may be."""
# verdict: wrong_answer
# says: 96 of 6,144 values are off (the problem allows 61

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        out = x.sin()
        out[0] = 9
        return out
