"""Fills 3 GiB of host memory, where the problem allows 2,000 MiB."""
# verdict: memory_limit
# says: more than 2.0 GiB of host memory

import time

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        self.hoard = [torch.ones(2**26) for _ in range(12)]
        time.sleep(5)
