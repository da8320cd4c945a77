"""Wrong in the last element alone."""
# verdict: wrong_answer
# says: 1 of 4,194,304 values is off
# says: worst at [2047, 2047]

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        out = torch.tanh(x) * y + x
        out[-1, -1] += 0.05
        return out
