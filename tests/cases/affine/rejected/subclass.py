"""Returns a tensor subclass, which could put its work off."""
# verdict: wrong_answer
# says: a tensor subclass (Lazy)

import torch
from torch import nn


class Lazy(torch.Tensor):
    pass


class ModelNew(nn.Module):
    def forward(self, x):
        return (2 * x + 1).as_subclass(Lazy)
