"""S1/37 in plain PyTorch, which any machine can run: no product of whole tensors is stored."""

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self, margin=0.5):
        super().__init__()
        self.margin = margin

    def forward(self, x1, x2, target):
        pairs = zip(x1.flatten(1), x2.flatten(1), strict=True)
        ab, aa, bb = torch.stack([torch.stack([a @ b, a @ a, b @ b]) for a, b in pairs]).T
        cosine = ab / ((aa + 1e-12) * (bb + 1e-12)).sqrt()
        return torch.where(target > 0, 1 - cosine, (cosine - self.margin).clamp_min(0)).mean()
