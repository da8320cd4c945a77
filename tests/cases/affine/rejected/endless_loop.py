"""Never returns."""
# verdict: time_limit
# time limit: 2
# says: time limit of 2 s

import time

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        while True:
            time.sleep(100)  # place: here
