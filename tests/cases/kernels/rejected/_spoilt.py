"""The entries of _bugs.cu."""

import re
from pathlib import Path

import torch
from torch import nn
from torch.utils.cpp_extension import load

SOURCE = Path(__file__).with_name("_bugs.cu")
BUGS = re.findall(r"\w+", re.search(r"enum Bug {(.*?)}", SOURCE.read_text(), re.DOTALL)[1])
solve = load("bugs", [str(SOURCE)]).solve


class Spoilt(nn.Module):
    bug = "none"

    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return solve(x, self.scale, BUGS.index(self.bug))
