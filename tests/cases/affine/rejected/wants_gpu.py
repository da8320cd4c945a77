"""Moves its input to a GPU in a run that has none."""
# verdict: judge_error
# device: cpu
# says: needs a GPU

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x.cuda() + 1  # place: here
