"""Too slow for 20 calls within the limit."""
# time limit: 4
# says: so it got only

import time

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        time.sleep(0.4)
        return 2 * x + 1
