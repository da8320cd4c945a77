"""Infinities of the wrong sign."""
# verdict: wrong_answer
# says: got -inf, expected inf

import torch
from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        out["special"] = out["special"].nan_to_num(torch.nan, -torch.inf)
        return out
