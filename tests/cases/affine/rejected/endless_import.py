"""Never finishes loading."""
# verdict: time_limit
# time limit: 2

import time

from torch import nn

time.sleep(100)  # place: here


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
