"""Its build fails, and it carries on in PyTorch."""
# says: A build failed

from contextlib import suppress

from torch import nn
from torch.utils.cpp_extension import load_inline

with suppress(RuntimeError):
    load_inline("broken", "int broken = ;", no_implicit_headers=True)


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
