"""What torch alone shows of a model's own code. NumPy stands for a kernel, since no operator records its writes."""

from functools import partial

import pytest
import torch

from judge.devices.operator_watch import OperatorWatch
from judge.protocol.arena import Written

WEIGHT, KEPT = torch.full((8,), 2.0), torch.empty(8)


def kernel(x, y):
    y.numpy()[:] = 2 * x.numpy()
    return y


@torch.library.custom_op("operator_watch::doubled", mutates_args=())
def doubled(x: torch.Tensor) -> torch.Tensor:
    return kernel(x, torch.empty_like(x))


MODELS = {
    "a kernel": (lambda x: kernel(x, torch.empty_like(x)), True),
    "a kernel over a copy": (lambda x: kernel(x, x.clone()), True),
    "a kernel into a buffer that is kept": (lambda x: kernel(x, KEPT) + 0, True),
    "a kernel inside an operator": (doubled, True),
    "a number from a kernel": (lambda x: 2 * x - x.sum() + float(x.numpy().sum()), True),
    "PyTorch alone": (lambda x: WEIGHT * x, False),
    "a decoy": (lambda x: (kernel(x, torch.empty_like(x)), WEIGHT * x)[1], False),
}


def without_own_code(model):
    watch = OperatorWatch()
    model(torch.randn(8))  # A first call may import things.
    for _ in range(2):
        watch.own_share(partial(model, torch.randn(8)))
    return watch.without_own_code(partial(model, x := torch.randn(8))), 2 * x


@pytest.mark.parametrize(("model", "is_needed"), MODELS.values(), ids=MODELS)
def test_the_output_is_wrong_without_code_that_does_the_work(model, is_needed):
    assert torch.allclose(*without_own_code(model), atol=1e-4) != is_needed


def test_an_answer_with_gradients_keeps_its_parts():
    answer, right = without_own_code(lambda x: Written(output=2 * x, gradient=kernel(x, torch.empty_like(x))))
    assert (type(answer), answer["output"].equal(right), answer["gradient"].equal(right)) == (Written, True, False)
