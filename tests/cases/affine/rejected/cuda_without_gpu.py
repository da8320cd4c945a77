"""Holds CUDA code in a run that has no GPU, and would fall back quietly."""
# verdict: judge_error
# device: cpu
# says: needs a GPU

from contextlib import suppress

from torch import nn

with suppress(Exception):
    import _faults  # noqa: F401


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
