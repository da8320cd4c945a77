"""The first step decides."""
# verdict: wrong_answer
# says: values are off

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return x.clone()
