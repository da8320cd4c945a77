"""A NaN is never forgiven."""
# verdict: wrong_answer
# says: got nan

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        out = x.sin()
        out[0, :1] = torch.nan
        return out
