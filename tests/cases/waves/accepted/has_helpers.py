"""Works on a thread that it waits for, while another keeps starting programs."""

# device: cpu

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn


def keep_starting_programs():
    while True:
        subprocess.run(["true"], check=True)
        time.sleep(0.05)


threading.Thread(target=keep_starting_programs, daemon=True).start()
pool = ThreadPoolExecutor(1)


class ModelNew(nn.Module):
    def forward(self, x):
        return pool.submit(lambda: sum(torch.sin(k * x) for k in range(1, 33))).result()
