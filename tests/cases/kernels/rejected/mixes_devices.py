"""Multiplies by a tensor that is on the host."""
# verdict: runtime_error
# device: cuda
# device: emulated
# says: same device

import torch
from _spoilt import Spoilt


class ModelNew(Spoilt):
    def forward(self, x):
        return super().forward(x * torch.ones(1))  # place: here
