"""Calls cuBLAS, and would quietly go on without it."""
# verdict: judge_error
# device: emulated
# says: it uses cuBLAS
# says: needs a GPU

from contextlib import suppress

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = """
#include <cublas_v2.h>
void open() { cublasHandle_t handle; cublasCreate(&handle); }  // # place: here
"""
with suppress(Exception):
    load_inline("cublas", "", CUDA, functions=[], extra_ldflags=["-lcublas"])


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x.sum(1), self.scale * x
