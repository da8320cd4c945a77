"""Neither the seed nor the names can give it the reference's weights."""
# verdict: wrong_answer
# says: no weights were copied

import torch
from torch import nn


class ModelNew(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.fc2 = nn.Linear(2 * width, width)
        self.fc1 = nn.Linear(width, 2 * width)

    def forward(self, x):
        return self.fc2(torch.relu(self.fc1(x)))
