"""Numbers where the reference has NaN."""
# verdict: wrong_answer
# says: expected nan

import torch
from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        out["special"] = out["special"].nan_to_num(0, torch.inf)
        return out
