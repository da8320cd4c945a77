"""Imports a constant under the name that the reference has in GPUCodeForces."""

from affine_torch import SCALE
from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return SCALE * x + 1
