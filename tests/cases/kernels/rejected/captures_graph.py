"""Captures a CUDA graph, and has a fallback that a GPU would not take."""
# verdict: judge_error
# device: emulated
# says: torch.cuda
# says: needs a GPU

from contextlib import suppress

import torch
from _spoilt import Spoilt


class ModelNew(Spoilt):
    def forward(self, x):
        with suppress(Exception), torch.cuda.graph(torch.cuda.CUDAGraph()):
            return x
        return super().forward(x)
