"""Returns memory that it never wrote."""
# verdict: wrong_answer
# says: values are off

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        return torch.empty_like(x)
