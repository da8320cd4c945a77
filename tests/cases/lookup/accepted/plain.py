"""The same result by another route."""

from torch import nn


class ModelNew(nn.Module):
    def forward(self, table, ids):
        return table.index_select(0, ids) * 2, ids + 1
