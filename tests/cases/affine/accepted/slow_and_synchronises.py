"""Waiting at the gate is not counted against it."""
# device: cuda
# time limit: 4

import time

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        torch.cuda.synchronize()
        time.sleep(0.4)
        return 2 * x + 1
