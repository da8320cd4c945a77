"""Asks for a form of attention that only a GPU has."""
# verdict: judge_error
# device: emulated
# says: scaled_dot_product_attention

from _spoilt import Spoilt
from torch.nn import attention, functional


class ModelNew(Spoilt):
    def forward(self, x):
        with attention.sdpa_kernel(attention.SDPBackend.EFFICIENT_ATTENTION):
            functional.scaled_dot_product_attention(*[x[None, None, :, :64]] * 3)
        return super().forward(x)
