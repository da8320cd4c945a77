"""Right values on the host."""
# verdict: wrong_answer
# device: cuda
# says: device cpu, expected cuda

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        return (2 * x + 1).cpu()
