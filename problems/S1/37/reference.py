"""Cosine embedding loss, averaged over 32 pairs of feature maps."""

import torch
from torch import nn

N, C, H, W = 32, 64, 56, 56
MARGIN = 0.5


class Model(nn.Module):
    def __init__(self, margin=MARGIN):
        super().__init__()
        self.margin = margin

    def forward(self, x1, x2, target):
        return nn.functional.cosine_embedding_loss(x1.flatten(1), x2.flatten(1), target, margin=self.margin)


def correlated_pairs():
    """Independent vectors of this length are all but orthogonal, and the loss could be guessed without them."""
    # One cosine in each of N equal steps, so that every draw has some on both sides of the margin.
    cosine = (2 * (torch.randperm(N) + torch.rand(N)) / N - 1).view(N, 1, 1, 1)
    x1 = torch.randn(N, C, H, W)
    x2 = torch.randn(N, C, H, W).mul_((1 - cosine**2).sqrt()).addcmul_(x1, cosine)
    # A few large values, two of them at the ends. Otherwise most of a vector has the cosine of the whole.
    places = torch.randint(C * H * W, (N, 10))
    places[:, 0], places[:, 1] = 0, C * H * W - 1
    for flat in (x1.view(N, -1), x2.view(N, -1)):
        flat.scatter_(1, places, 25 * flat.gather(1, places))
    return [x.mul_(0.5 + 1.5 * torch.rand(N, 1, 1, 1)) for x in (x1, x2)]


def get_inputs():
    return [*correlated_pairs(), 2.0 * torch.randint(0, 2, (N,)) - 1]


def get_test_inputs():
    x1, x2 = correlated_pairs()
    yield [x1, x2, torch.ones(N)]
    yield [x1, x2, -torch.ones(N)]


def get_init_inputs():
    return [MARGIN]
