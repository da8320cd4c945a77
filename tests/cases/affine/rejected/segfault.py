"""Reads address zero."""
# verdict: runtime_error
# says: SIGSEGV
# says: last words

import ctypes

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        print("last words")
        ctypes.string_at(0)  # place: here
