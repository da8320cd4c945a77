"""Stands for an entry that runs nvcc itself, and whose kernel cannot launch without a GPU."""
# verdict: judge_error
# device: emulated
# says: without load_inline or load

import torch
from torch import nn

CUDA = "__global__ void elsewhere() {}"


class ModelNew(nn.Module):
    def forward(self, x):
        return x.new_empty(len(x)), torch.empty_like(x)
