"""Right values in a shape that merely broadcasts."""
# verdict: wrong_answer
# says: shape [1, 2048, 2048], expected [2048, 2048]

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        return (torch.tanh(x) * y + x)[None]
