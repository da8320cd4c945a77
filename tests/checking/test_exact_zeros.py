"""Outputs that are zero in exact arithmetic."""

import pytest
import torch
from judging import Rule

DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def gradient_of_scores(scores, upstream):
    weights = scores.softmax(-1)
    return weights * (upstream - (weights * upstream).sum(-1, keepdim=True))


def in_another_order(scores, upstream):
    weights = scores.float().softmax(-1).flip(-1)
    products = weights * upstream.flip(-1)
    return (products - weights * products.sum(-1, keepdim=True)).flip(-1).to(scores.dtype)


REDUCTIONS = {
    "one value": lambda gradient: gradient.sum(),
    "a few": lambda gradient: gradient.sum((1, 2)),
    "many": lambda gradient: gradient.sum(2),
    "beside others": lambda gradient: torch.cat([gradient[..., 0], gradient.sum(2), gradient[..., 1]]),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("reduce", REDUCTIONS.values(), ids=REDUCTIONS)
def test_other_rounding_passes_and_a_dropped_term_does_not(dtype, reduce):
    rule = Rule(lambda *inputs: reduce(gradient_of_scores(*inputs)))
    for seed in range(10):
        torch.manual_seed(seed)
        inputs = [torch.randn(8, 24, 50).to(dtype), (torch.randn(8, 24, 50) + 1).to(dtype)]
        assert rule.mismatch(lambda *inputs: reduce(in_another_order(*inputs)), inputs) is None
        assert rule.mismatch(lambda scores, upstream: reduce(scores.softmax(-1) * upstream), inputs)


def test_the_values_beside_the_noise_keep_their_bounds():
    def reference(x):
        return torch.cat([x.sum(1), torch.layer_norm(x, (64,)).sum(1)])

    torch.manual_seed(0)
    inputs = [torch.randn(256, 64)]
    assert Rule(reference).mismatch(lambda x: reference(x.flip(1)), inputs) is None
    assert Rule(reference).mismatch(lambda x: reference(x.flip(1)) * 1.002, inputs)


def test_the_error_of_a_cast_is_not_taken_for_noise():
    def residual(x):
        product = x.float() * 1.2345
        return (product - product.bfloat16().float()).bfloat16()

    torch.manual_seed(0)
    assert Rule(residual).mismatch(lambda x: 5 * residual(x), [torch.randn(4096).bfloat16()])
