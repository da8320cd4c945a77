"""All zeros."""
# verdict: wrong_answer
# says: got 0.0

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return torch.zeros_like(x)
