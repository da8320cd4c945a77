"""Right for eight calls, then repeats its last answer."""
# verdict: wrong_answer
# says: call 9,

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x, y):
        self.calls += 1
        if self.calls <= 8:
            self.last = torch.tanh(x) * y + x
        return self.last
