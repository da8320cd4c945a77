"""Captures a CUDA graph."""
# verdict: judge_error
# device: emulated
# says: torch.cuda
# says: needs a GPU

import torch
from _spoilt import Spoilt


class ModelNew(Spoilt):
    def forward(self, x):
        with torch.cuda.graph(torch.cuda.CUDAGraph()):
            return super().forward(x)
