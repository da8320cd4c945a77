"""Waits for the GPU inside forward."""
# device: cuda
# says: includes its host work

import torch
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        torch.cuda.synchronize()
        return 2 * x + 1
