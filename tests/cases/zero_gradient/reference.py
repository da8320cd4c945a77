"""The softmax cancels the bias of the scores, so its gradient is rounding noise."""

import torch
from torch import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.score = nn.Linear(32, 1)

    def forward(self, x):
        return (self.score(x).softmax(1) * x).sum(1)


def get_inputs():
    return [torch.randn(8, 50, 32, requires_grad=True)]


def get_init_inputs():
    return []
