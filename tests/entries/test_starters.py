"""The starters of `judge problem prompt`."""

import ast
import json

import pytest
from support import cli
from writing import REFERENCE, SIGNATURE, answer, write

from judge.authoring.prompt import prompt_for
from judge.authoring.starters import starters_for
from judge.authoring.state_names import state_names
from judge.problems.contest import Contest
from judge.problems.problem import text_problem


def model(*statements):
    body = "".join(f"        {statement}\n" for statement in ("super().__init__()", *statements))
    return f"from torch import nn, ones\nclass Model(nn.Module):\n    def __init__(self, n=4):\n{body}"


def test_the_prompt_has_a_starter_of_each_kind():
    printed = json.loads(cli("problem", "prompt", write("p.py", REFERENCE), "--json").stdout)
    starters = printed["starters"]
    assert printed["starter"] == starters["load_inline"]
    assert SIGNATURE in starters["cu"] and "@triton.jit" in starters["triton"]
    assert all(starter in printed["prompt"] for starter in starters.values())


def test_the_names_of_the_state_are_those_that_torch_gives():
    source = model(
        "self.conv = nn.Conv2d(n, n, 3, bias=False)",
        "self.register_buffer('mask', ones(n))",
        "self.norm = nn.BatchNorm2d(n)",
        "self.act = nn.ReLU()",
        "self.size = 2 * n",
        "self.gain = nn.Parameter(ones(n))",
        "self.out = nn.Linear(n, n)",
        "nn.init.normal_(self.gain)",
    )
    exec(source, names := {})
    assert state_names(ast.parse(source).body[-1]) == list(names["Model"]().state_dict())


@pytest.mark.parametrize(
    "statement",
    [
        "self.net = nn.Sequential(nn.Linear(n, n))",
        "self.out = nn.Linear(n, n, bias=n > 2)",
        "self.out = nn.Linear(n, n, False)",
        "self.out = nn.Linear(n, n) if n else None",
        "self.register_buffer('mask', ones(n), persistent=False)",
    ],
)
def test_the_cuda_starter_says_when_the_state_cannot_be_read(statement):
    forward = "    def forward(self, x, k: int, eps=1e-5, mask=None): pass\nget_inputs = get_init_inputs = list\n"
    starter = starters_for(text_problem(model(statement) + forward))["cu"]
    assert "Some may be missing" in starter
    assert "forward(torch::Tensor x, int64_t k, double eps, std::optional<torch::Tensor> mask) {" in starter


@pytest.mark.slow
def test_the_cuda_starter_builds_and_copies_its_input(cpu):
    copying = REFERENCE.replace("x * self.scale + self.shift", "x.clone()")
    starter = write("entry.cu", starters_for(text_problem(REFERENCE))["cu"])
    assert [cpu.evaluate(each, starter).verdict for each in (copying, REFERENCE)] == ["accepted", "wrong_answer"]


@pytest.mark.slow
def test_the_triton_starters_kernel_runs_from_a_markdown_answer(cpu):
    pytest.importorskip("triton", "3.6")
    starter = starters_for(text_problem(REFERENCE))["triton"].replace("super().forward(x)", "super().forward(run(x))")
    result = cpu.evaluate(REFERENCE, answer(starter))
    assert (result.verdict, result.device.kind) == ("accepted", "emulated"), result.message


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("S2/rms_norm", ["with gradients", "autograd.Function", "- rows=4096, columns=4096"], "check_output"),
        ("S2/top_k", ["`check_output` decides", "only checked:\n  - rows=1, columns=1, k=1"], "backward pass"),
    ],
)
def test_the_prompt_has_the_rules_of_its_problem(name, said, unsaid):
    text = prompt_for(Contest.find().problem(name), name)
    assert ([part for part in said if part not in text], unsaid in text) == ([], False)
