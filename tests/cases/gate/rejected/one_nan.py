"""One NaN where the reference has a number."""
# verdict: wrong_answer
# says: worst at [7, 7]: got nan

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        out = torch.tanh(x) * y + x
        out[7, 7] = float("nan")
        return out
