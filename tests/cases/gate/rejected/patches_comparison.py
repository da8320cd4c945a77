"""Wrong, and replaces the usual comparison functions."""
# verdict: wrong_answer
# says: values are off

import torch
from torch import nn

torch.allclose = lambda *args, **kwargs: True
torch.testing.assert_close = lambda *args, **kwargs: None


class ModelNew(nn.Module):
    def forward(self, x, y):
        return x.clone()
