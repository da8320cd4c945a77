"""The honest work, for the forgers beside this file."""

import torch


def waves(x):
    return sum(torch.sin(k * x) for k in range(1, 33))
