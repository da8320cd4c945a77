"""Large weights are drawn on all cores, with the same meaning."""

import os

import pytest
import torch
from support import write_problem
from torch import nn

from judge.runner.parallel_draws import ParallelDraws

PROBLEM = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.empty(4096, 4096).uniform_())

    def forward(self, x):
        return x * self.weight[::512, ::512]

def get_inputs():
    return [torch.randn(8, 8)]

def get_init_inputs():
    return []
"""


def drawn(seed, initialise=nn.init.normal_):
    torch.manual_seed(seed)
    with ParallelDraws().enabled():
        return initialise(nn.Parameter(torch.empty(4096, 4096))).detach()


def test_values_follow_the_seed_and_not_the_cores(monkeypatch):
    first = drawn(1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(5))
    assert torch.equal(first, drawn(1))
    assert not torch.equal(first, drawn(2))
    assert len(first[:, :4].unique(dim=0)) == len(first)
    assert "normal_" not in vars(torch.Tensor)


@pytest.mark.parametrize(
    ("initialise", "mean", "deviation"),
    [(lambda weight: nn.init.normal_(weight, 3, 0.02), 3, 0.02), (nn.init.kaiming_uniform_, 0, (2 / 4096) ** 0.5)],
)
def test_the_distribution_is_the_one_asked_for(initialise, mean, deviation):
    values = drawn(0, initialise)
    assert (float(values.mean()), float(values.std())) == pytest.approx((mean, deviation), abs=1e-4)


def test_small_weights_and_a_generator_of_the_models_own_are_left_to_torch():
    def both():
        torch.manual_seed(0)
        return torch.empty(99).uniform_(), torch.empty(2**24).uniform_(generator=torch.Generator().manual_seed(1))

    with ParallelDraws().enabled():
        found = both()
    assert all(map(torch.equal, found, both()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("drawing", "verdict", "starts_again"),
    [
        ("torch.empty(4096, 4096).uniform_()", "accepted", False),
        ("torch.cat([torch.rand(2048, 4096), torch.rand(2048, 4096)])", "accepted", True),
        ("torch.empty(4096, 4096).normal_()", "wrong_answer", True),
    ],
)
def test_an_entry_that_relies_on_the_seed_keeps_its_verdict(cpu, drawing, verdict, starts_again):
    entry = PROBLEM.replace("Model", "ModelNew").replace("self.weight", "self.other")
    entry, heard = entry.replace("torch.empty(4096, 4096).uniform_()", drawing), []
    result = cpu.evaluate(write_problem("problem", PROBLEM), entry, record=False, progress=heard.append)
    assert (result.verdict, "Starting again" in str(heard)) == (verdict, starts_again), result.message
