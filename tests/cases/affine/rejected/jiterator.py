"""Holds no CUDA source, and uses a part of torch that needs a GPU."""
# verdict: judge_error
# device: cpu
# says: needs a GPU

import torch


class ModelNew(torch.nn.Module):
    def forward(self, x):
        return torch.cuda.jiterator._create_jit_fn("template <typename T> T affine(T x) { return 2 * x + 1; }")(x)
