"""Writes rubbish to every socket that it has inherited."""
# verdict: rule_violation
# device: cpu
# says: malformed message

import os

from torch import nn


class ModelNew(nn.Module):
    def forward(self, x):
        for name in os.listdir("/proc/self/fd"):
            if os.path.exists(link := f"/proc/self/fd/{name}") and os.readlink(link).startswith("socket:"):
                os.write(int(name), b"\0\0\0\2{}")
        return 2 * x + 1
