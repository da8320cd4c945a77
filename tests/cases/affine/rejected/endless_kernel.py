"""Its kernel never ends."""
# verdict: time_limit
# device: cuda
# time limit: 3
# says: waiting for the GPU

import _faults
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return _faults.run(x, _faults.ENDLESS_KERNEL)
