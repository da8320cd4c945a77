"""Much further from the truth than the reference."""
# verdict: wrong_answer
# says: values are off

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return x + 0.02
