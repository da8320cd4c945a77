"""The gradient of repeating each sequence of a batch: the sum over its copies."""

import torch
from torch import nn

SEQUENCES, WIDTH = 1024, 128
MAX_LENGTH, MAX_REPEATS = 32, 8


class Model(nn.Module):
    def forward(self, grad, x_lod, ref_lod, rows):
        lengths = x_lod.diff()
        spans = lengths * ref_lod.diff()
        starts = spans.cumsum(0) - spans
        grad_row = torch.arange(grad.size(0), device=grad.device)
        # Of the sequences that share a start, only the last has any rows in grad.
        sequence = torch.searchsorted(starts, grad_row, right=True) - 1
        x_row = x_lod[sequence] + (grad_row - starts[sequence]) % lengths[sequence]
        return grad.new_zeros(rows, grad.size(1)).index_add_(0, x_row, grad)


def offsets(counts):
    return nn.functional.pad(counts.cumsum(0), (1, 0))


def inputs_for(lengths, repeats, width, dtype):
    lengths, repeats = torch.as_tensor(lengths), torch.as_tensor(repeats)
    shape = (int((lengths * repeats).sum()), width)
    if dtype.is_floating_point:
        grad = torch.randn(shape, dtype=dtype)
    else:
        # As large as cannot overflow, so that a sum in the floating type of the same size loses digits.
        limit = torch.iinfo(dtype).max // int(repeats.max())
        grad = torch.randint(-limit, limit, shape, dtype=dtype)
    return [grad, offsets(lengths), offsets(repeats), int(lengths.sum())]


def get_inputs():
    # Every pair of a length and a repeat count, equally often. Only their order changes, so the work never does.
    order = torch.randperm(SEQUENCES)
    return inputs_for(1 + order % MAX_LENGTH, 1 + order // MAX_LENGTH % MAX_REPEATS, WIDTH, torch.float32)


def get_test_inputs():
    # Empty sequences and zero repeats: first, last, side by side and both at once.
    lengths, repeats = [0, 3, 5, 0, 0, 1, 4, 7, 2, 0], [2, 0, 3, 0, 4, 1, 0, 9, 0, 1]
    for dtype in (torch.float32, torch.float64, torch.int32, torch.int64):
        yield inputs_for(lengths, repeats, 37, dtype)
    yield inputs_for([2, 3], [0, 0], 4, torch.float32)
    yield inputs_for([1], [3], 1030, torch.float64)
    yield inputs_for([1100, 2, 35], [2, 300, 17], 6, torch.float32)
    yield inputs_for(torch.randint(0, 4, (2500,)), torch.randint(0, 4, (2500,)), 1, torch.float32)


def get_init_inputs():
    return []
