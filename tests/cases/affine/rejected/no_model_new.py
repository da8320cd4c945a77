"""Names its class wrongly."""
# verdict: compile_error
# says: defines no ModelNew

from torch import nn


class NewModel(nn.Module):
    def forward(self, x):
        return 2 * x + 1
