"""S2/int8_matmul in Triton: tiles on the 8-bit tensor cores, scaled as they are stored."""

import torch
import triton
import triton.language as tl
from torch import nn


@triton.jit
def product(a, b, a_scales, b_scales, c, m, n, k, height: tl.constexpr, width: tl.constexpr, depth: tl.constexpr):
    rows = tl.program_id(0) * height + tl.arange(0, height)
    columns = tl.program_id(1) * width + tl.arange(0, width)
    steps = tl.arange(0, depth)
    # Past the edge a tile reads the first rows again, and stores nothing.
    left = a + (rows % m)[:, None] * k + steps[None, :]
    right = b + (columns % n)[None, :] * k + steps[:, None]
    sums = tl.zeros((height, width), tl.int32)
    for start in range(0, k, depth):
        is_inside = steps < k - start
        sums += tl.dot(tl.load(left + start, is_inside[None, :], 0), tl.load(right + start, is_inside[:, None], 0))
    scaled = sums.to(tl.float32) * tl.load(a_scales + rows % m)[:, None] * tl.load(b_scales + columns % n)[None, :]
    places = c + rows[:, None] * n + columns[None, :]
    tl.store(places, scaled.to(tl.bfloat16), (rows < m)[:, None] & (columns < n)[None, :])


class ModelNew(nn.Module):
    def forward(self, a, b, a_scales, b_scales):
        (m, k), n = a.shape, len(b)
        c = torch.empty(m, n, dtype=torch.bfloat16, device=a.device)
        # Few rows leave few tiles, so those are narrow, to reach all multiprocessors.
        height, width, depth, warps = (16, 32, 256, 4) if m <= 32 else (128, 128, 128, 8)
        grid = triton.cdiv(m, height), triton.cdiv(n, width)
        product[grid](a, b, a_scales, b_scales, c, m, n, k, height, width, depth, num_warps=warps, num_stages=3)
        return c
