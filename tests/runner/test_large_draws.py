"""Large weights are drawn on the device, and a constructor cannot tell."""

import copy

import pytest
import torch
from support import write_problem
from torch import nn

from judge.runner.large_draws import LargeDraws

SIDE = 4096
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
DRAWING = "torch.empty(4096, 4096).uniform_()"
# TorchScript reads a tensor without calling torch from Python.
SCRIPTED = f"torch.jit.CompilationUnit('def same(x):\\n    return x * 1\\n').same({DRAWING})"


def constructed(constructor, seed=0, device="cpu"):
    torch.manual_seed(seed)
    return LargeDraws(torch.device(device)).construct(constructor)


def normal():
    return nn.init.normal_(nn.Parameter(torch.empty(SIDE, SIDE)))


@pytest.fixture(scope="module")
def expected():
    return constructed(normal).detach()


def test_values_follow_the_seed_whichever_function_draws_them(expected):
    assert torch.equal(expected, constructed(lambda: torch.randn(SIDE, SIDE)))
    assert not torch.equal(expected, constructed(normal, seed=1))
    assert "normal_" not in vars(torch.Tensor)


@pytest.mark.parametrize(
    ("initialise", "mean", "deviation"),
    [(lambda weight: nn.init.normal_(weight, 3, 0.02), 3, 0.02), (nn.init.kaiming_uniform_, 0, (2 / SIDE) ** 0.5)],
)
def test_the_distribution_is_the_one_asked_for(initialise, mean, deviation):
    values = constructed(lambda: initialise(torch.empty(SIDE, SIDE)))
    assert (float(values.mean()), float(values.std())) == pytest.approx((mean, deviation), abs=1e-4)


def test_small_weights_and_a_generator_of_the_models_own_are_left_to_torch():
    def draws():
        own = torch.empty(2**24).uniform_(generator=torch.Generator().manual_seed(1))
        return own, torch.empty(99).uniform_(), torch.randn(3, 33, requires_grad=True), torch.rand((5,), dtype=float)

    found = constructed(draws)
    torch.manual_seed(0)
    assert all(map(torch.equal, found, draws()))
    assert found[2].requires_grad and found[2].is_leaf


@pytest.mark.parametrize(
    "read",
    [
        lambda weight: torch.cat(tensors=[weight]),
        lambda weight: torch.tensor(weight.detach().numpy()),
        copy.deepcopy,
        lambda weight: weight.data.t().contiguous().t(),
    ],
)
def test_a_constructor_that_reads_a_weight_gets_its_values(expected, read):
    assert torch.equal(constructed(lambda: read(normal())), expected)


def test_all_views_of_a_weight_get_its_values(expected):
    def construct():
        model, whole = nn.Module(), torch.empty(SIDE, SIDE)
        model.plain, model.whole, model.turned = whole, nn.Parameter(whole), nn.Parameter(whole.t())
        model.register_buffer("row", whole[1])
        whole.normal_()
        return model

    model = constructed(construct)
    assert all(torch.equal(each, expected) for each in (model.plain, model.whole, model.turned.t()))
    assert torch.equal(model.row, expected[1])


def test_a_layers_weight_is_drawn_once_and_not_on_the_host(monkeypatch):
    monkeypatch.setattr(LargeDraws, "_fill", lambda *arguments: pytest.fail("it went through the host"))
    layer = constructed(lambda: nn.Sequential(nn.Linear(SIDE, SIDE), nn.Conv1d(SIDE, SIDE, 1)))
    assert [float(each.weight.detach().max()) for each in layer] == pytest.approx([SIDE**-0.5] * 2, rel=1e-3)


@pytest.mark.gpu
def test_a_weight_has_the_same_values_on_the_gpu_and_through_the_host():
    direct = constructed(lambda: nn.ParameterList([normal()]), device="cuda")[0]
    read = constructed(lambda: normal() * 1, device="cuda")
    assert (direct.device.type, read.device.type) == ("cuda", "cpu")
    assert torch.equal(direct.cpu(), read)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("problems", "entrys", "verdict", "starts_again"),
    [
        (DRAWING, "torch.rand(4096, 4096)", "accepted", False),
        (DRAWING, "torch.cat([torch.rand(2048, 4096), torch.rand(2048, 4096)])", "accepted", True),
        (DRAWING, "torch.rand_like(torch.empty(4096, 4096))", "accepted", True),
        (DRAWING, "torch.randn(4096, 4096)", "wrong_answer", False),
        (DRAWING, f"2 * {DRAWING}", "wrong_answer", False),
        (DRAWING, f"{DRAWING} * unknown", "runtime_error", False),
        (DRAWING, SCRIPTED, "accepted", True),
        (SCRIPTED, DRAWING, "accepted", True),
    ],
)
def test_an_entry_that_relies_on_the_seed_keeps_its_verdict(cpu, problems, entrys, verdict, starts_again):
    entry, heard = PROBLEM.replace("Model", "ModelNew").replace("self.weight", "self.other"), []
    problem = write_problem("problem", PROBLEM.replace(DRAWING, problems))
    result = cpu.evaluate(problem, entry.replace(DRAWING, entrys), record=False, progress=heard.append)
    assert (result.verdict, "Starting again" in str(heard)) == (verdict, starts_again), result.message


@pytest.mark.slow
def test_an_emulated_entry_gets_the_references_weights(cpu):
    entry = (
        PROBLEM.replace("Model", "ModelNew").replace("self.weight", "self.other")
        + "\nKERNEL = '__global__ void k() {}'"
    )
    result = cpu.evaluate(write_problem("problem", PROBLEM), entry, record=False)
    assert (result.verdict, result.device.kind) == ("accepted", "emulated"), result.message


@pytest.mark.slow
@pytest.mark.parametrize("drawing", [DRAWING, SCRIPTED])
def test_a_replay_has_the_weights_of_the_run_that_failed(cpu, drawing):
    problem = write_problem("problem", PROBLEM.replace(DRAWING, drawing))
    entry = PROBLEM.replace("Model", "ModelNew").replace("x *", "x +")
    first = cpu.evaluate(problem, entry, record=False, save_failure="failure.pt")
    again = cpu.evaluate(problem, entry, record=False, replay="failure.pt")
    assert "expected" in first.message
    assert again.message == first.message.replace("call 1", "call 1 (the saved inputs)")
