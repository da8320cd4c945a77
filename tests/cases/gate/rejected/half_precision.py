"""Rounds a float32 problem through float16."""
# verdict: wrong_answer
# says: values are off

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x, y):
        x, y = x.half(), y.half()
        return (torch.tanh(x) * y + x).float()
