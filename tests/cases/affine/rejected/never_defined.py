"""Calls a function that it only declares."""
# verdict: compile_error
# says: missing(int) is declared but never defined

from torch import nn
from torch.utils.cpp_extension import load_inline

load_inline("undefined", "int missing(int); int value = missing(1);", no_implicit_headers=True)


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
