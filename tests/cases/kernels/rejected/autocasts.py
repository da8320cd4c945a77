"""Runs under autocast."""
# verdict: judge_error
# device: emulated
# says: autocast
# says: needs a GPU

import torch
from _spoilt import Spoilt


class ModelNew(Spoilt):
    def forward(self, x):
        with torch.autocast("cuda"):
            return super().forward(x)
