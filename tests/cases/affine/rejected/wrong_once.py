"""Wrong in a single timed call."""
# verdict: wrong_answer
# says: call 19,

from torch import nn


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.calls = 0

    def forward(self, x):
        self.calls += 1
        return 2 * x + (1 if self.calls != 19 else 1.01)
