"""Multi-head cross attention in float16, over a short sequence of packed keys and values."""

import torch
from torch import nn

BATCH, SEQ_Q, SEQ_KV, HEAD_SIZE = 8, 4096, 77, 64
HEADS = 10


class Model(nn.Module):
    def __init__(self, heads=HEADS):
        super().__init__()
        self.heads = heads

    def forward(self, q, kv):
        queries = q.unflatten(2, (self.heads, -1)).transpose(1, 2)
        keys, values = kv.unflatten(2, (self.heads, 2, -1)).transpose(1, 2).unbind(3)
        return nn.functional.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)


def normal_inputs(batch, seq_q, seq_kv, head_size):
    # Not rand: its scores are all well above 0, so a few unmasked padding keys would weigh too little to show.
    q = torch.randn(batch, seq_q, HEADS * head_size, dtype=torch.float16)
    kv = torch.randn(batch, seq_kv, HEADS * 2 * head_size, dtype=torch.float16)
    return [q, kv]


def large_score_inputs(batch, seq_q, seq_kv):
    """Each query's scores lie near 128 and 256, or near -128 and -256, so exp needs their maximum subtracted."""
    q, kv = normal_inputs(batch, seq_q, seq_kv, head_size=64)
    # Only one coordinate is large. Scaling them all would let one key win, and magnify honest rounding at near ties.
    q[..., ::64] = 64 * torch.randint(0, 2, (batch, seq_q, HEADS)) - 32
    kv[..., ::128] = 32 * torch.randint(1, 3, (batch, seq_kv, HEADS))
    return [q, kv]


def get_inputs():
    return normal_inputs(BATCH, SEQ_Q, SEQ_KV, HEAD_SIZE)


def get_test_inputs():
    yield normal_inputs(batch=1, seq_q=259, seq_kv=13, head_size=64)
    yield normal_inputs(batch=3, seq_q=1, seq_kv=128, head_size=64)
    yield normal_inputs(batch=2, seq_q=67, seq_kv=127, head_size=128)
    yield normal_inputs(batch=2, seq_q=5, seq_kv=1, head_size=128)
    yield normal_inputs(batch=1, seq_q=131, seq_kv=65, head_size=256)
    yield normal_inputs(batch=2, seq_q=17, seq_kv=128, head_size=256)
    yield large_score_inputs(batch=2, seq_q=33, seq_kv=77)


def get_init_inputs():
    return [HEADS]
