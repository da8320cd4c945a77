"""Goes through CUDA's features as it loads, and fails if one means something else than on a GPU."""
# device: cuda
# device: emulated

import functools
import math
import operator
from pathlib import Path

import torch
from torch import nn
from torch.testing import assert_close
from torch.utils.cpp_extension import load

cuda = load("language", [str(Path(__file__).with_name("_language.cu"))])


def expect(tensor, values):
    assert_close(tensor.cpu().double(), torch.tensor(values).double().view(tensor.shape), rtol=0, atol=0)


def table(count, *rows):
    return [[row(i) for i in range(count)] for row in rows]


def mask(lanes):
    return sum(1 << lane % 32 for lane in lanes)


expect(cuda.three_dimensions(), [[1000 * block + i // 32 * 32 + i for i in range(60)] for block in range(24)])
expect(cuda.launches(), [4, 6, 7, 8, 9, 1, 11, 1, 2])
mirrored = [table(64, *[lambda i, b=block: 63 - i + b] * 4, lambda i: 10, lambda i: i + 1) for block in range(5)]
expect(cuda.shared_memory(), mirrored)
expect(cuda.barrier_variants(), table(100, lambda i: 34, lambda i: 10, lambda i: 10, lambda i: max(49 - i, 0)))
exchanged = table(
    64,
    lambda i: i // 32 * 32 + 3,
    lambda i: i | 7,
    lambda i: i - 3 if i % 16 >= 3 else i,
    lambda i: i + 5 if i % 8 < 3 else i,
    lambda i: i ^ 9 if i & 8 else i,
    lambda i: i ^ 1,
    lambda i: mask(j for j in range(64) if j % 5 == 0 and j // 32 == i // 32),
    lambda i: 1 if i < 32 else 10,
    lambda i: mask(range(i & ~3, (i | 3) + 1)),
    lambda i: 496 if i < 32 else 1520 - 32,
    lambda i: i ^ 7 if i % 32 < 8 else i | 31,
    lambda i: i // 32 * 32 + 20 if i % 32 < 16 else i - 16,
    lambda i: mask(range(20)) * (i % 32 < 20),
    lambda i: i + 17 if i % 32 < 4 else i + 1 if 16 <= i % 32 < 20 else 0,
)
expect(cuda.warps(), exchanged)
tiles = [lambda i: 8 * (i & ~7) + 28, lambda i: 2 * (i % 8), lambda i: i // 8 * 1000 + 0xAA, lambda i: 7 * (i % 32 < 3)]
expect(cuda.groups(), table(64, *tiles))

counts, reals, halves = cuda.atomics_and_symbols()
expect(counts, [666, -333, 332, -332, 2**20 - 1, functools.reduce(operator.xor, range(334)), 3, 333, 333])
expect(reals, [777, 166.5])
expect(halves, [0, 100])

x = torch.linspace(-3.5, 3.5, 30)
bits = [i.bit_count() + (i & -i).bit_length() + 32 - i.bit_length() + int(f"{i:08b}"[::-1], 2) for i in range(30)]
computed = [
    *(x.exp(), x.abs().log(), x.abs().rsqrt(), (x / 8).erfinv(), torch.special.ndtr(x)),
    *((math.pi * x).sin(), (math.pi * x).cos(), x.clamp(0, 1), 1 / x, (x / 8 * x.log2()).exp2()),
    *(x.clamp(min=0.5) + torch.arange(30).clamp(max=3), torch.special.erfcx(x), x.round(), x.floor()),
    *(2.0**31 * x.sign(), torch.tensor(bits)),
]
assert_close(cuda.mathematics(x.cuda()).cpu(), torch.stack(computed), rtol=1e-5, atol=1e-5, equal_nan=True)

x = torch.randn(4096) * torch.logspace(-9, 6, 4096)
x[:8] = torch.tensor([0, math.inf, 65519.9, 65520, 2**-25, 3 * 2**-25, 1 + 2**-11, 1 + 3 * 2**-8])
rounded = [x.half(), x.bfloat16(), x[None, ::4].half() ** 2, (x[None, ::4].view(torch.int32) & -65536).view(x.dtype)]
assert_close(cuda.sixteen_bits(x.cuda()), rounded, rtol=0, atol=0, check_device=False)

expect(cuda.runtime_calls(torch.arange(1.0, 7, device="cuda").view(2, 3)), [0, 8, 4, 10, 6, 12])
assert cuda.refusals() == [False] * 4 + [True] * 9


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x.sum(1), self.scale * x
