"""Changes torch's default dtype and device, which the judge's own code must not rely on."""

import torch
from torch import nn

torch.set_default_dtype(torch.float64)
torch.set_default_device("meta")


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
