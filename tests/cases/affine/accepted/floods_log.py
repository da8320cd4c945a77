"""Prints 40 MB."""
# says: characters …]

from torch import nn

for _ in range(40):
    print("x" * 2**20)


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
