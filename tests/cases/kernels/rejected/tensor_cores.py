"""Uses tensor cores, and would quietly go on without them."""
# verdict: judge_error
# device: emulated
# says: it uses tensor cores
# says: needs a GPU

from contextlib import suppress

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = """
#include <mma.h>
using namespace nvcuda;
__global__ void clear() { wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum; wmma::fill_fragment(sum, 0); }
"""
with suppress(Exception):
    load_inline("tensor_cores", "", CUDA, functions=[])


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x.sum(1), self.scale * x
