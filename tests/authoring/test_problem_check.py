"""`judge problem check`."""

import json
import random
from contextlib import closing
from pathlib import Path

import pytest
import torch
from judging import Rule
from support import CASES, ROOT, cli

from judge.authoring.check import ProblemChecker
from judge.authoring.checks.junk import Answer, keeping_largest
from judge.authoring.checks.tally import FEWEST_DRAWS, Tally, wants_more
from judge.problems.contest import Contest

BUNDLED = sorted(str(path.parent.relative_to(ROOT / "problems")) for path in ROOT.glob("problems/**/reference.py"))
X, TWO = "torch.randn(64, 96)", "torch.randn(64, 96), torch.randn(64, 96)"
CONSTANT = {"constant": "failed", "other_draw": "failed"}
NOISE = {"rounding": "failed"}
ANY_JUNK = CONSTANT | {"zeros": "failed", "largest": "failed"}
# Its forward, its inputs, and what is found beside that it is short.
WEAK = {
    "sound": ("x[0] * x[1]", TWO, {}),
    "sparse": ("torch.eye(96)[x[0].argmax(1)]", X, {"half_precision": None}),
    "python_int": ("int(x[0].sum() * 1000)", X, {"rounding": None}),
    "zeros": ("(x[0] - 9).relu()", X, CONSTANT | {"zeros": "failed", "half_precision": "warning"}),
    "constant": ("x[0].softmax(1).sum(1)", X, CONSTANT | {"half_precision": None}),
    "handed_back": ("x[0].relu().flatten()", "torch.rand(64, 96)", {"input": "failed"}),
    "fixed_inputs": ("x[0].exp()", "torch.arange(96) / 96", {"inputs": "failed", "other_draw": "failed"}),
    "one_fixed_input": ("x[0] * x[1]", f"{X}, torch.arange(96) / 96", {"inputs": "warning"}),
    "faint_input": ("x[0].exp() + 1e-7 * x[1]['b'][0]", f"{X}, {{'b': [{X}]}}", {"redrawn": "failed"}),
    "peaks": ("(x[0] * 8).exp()", X, {}),
    "fixed_output": ("x[0].exp(), torch.ones(3)", X, {"outputs": "warning"}),
    "noise": ("(x[0] + 2**22) - 2**22", X, NOISE),
    "inexact": ("(x[0].exp() + 8192) - 8192", X, {"rounding": "warning"}),
    "noise_behind_a_cast": (
        "torch.layer_norm(x[0].float(), [96]).mean(1).bfloat16()",
        f"{X}.bfloat16()",
        NOISE | ANY_JUNK,
    ),
    "noise_in_float64": ("torch.layer_norm(x[0], [96]).mean(1)", f"{X}.double()", NOISE | ANY_JUNK),
    "quantised": ("(x[0] * 3001).int()", f"{X}.half()", {"rounding": "warning"}),
    "fixed_features": ("x[0] @ torch.randn(96, 8, generator=torch.Generator().manual_seed(1))", X, {}),
    "state_hides_an_input": ("state.mul_(0.9).add_(x[0].exp()).clone()", TWO, {"redrawn": "failed"}),
    "junk_for_each_output": ("x[0].relu(), len(x[0])", "torch.rand(64, 96)", {"mixed": "failed", "outputs": "warning"}),
    "in_place": ("x[0].add_(1).exp()", X, {"in_place": "warning"}),
    "ones": ("self.norm(x[0])", X, {"parameters": "warning"}),
    "dropout": ("torch.dropout(x[0].exp(), 0.5, True)", X, {}),
    "inputs_in_step": (
        "x[0].exp() if x[0].equal(-x[1]) else os.abort()",
        f"(x := {X}), -x",
        {"redrawn": "skipped"},
    ),
    "float32_only": (
        "x[0].exp() if x[0].dtype == torch.float32 else os.abort()",
        X,
        {"rounding": "skipped", "half_precision": "skipped"},
    ),
}


def write_problem(forward, inputs):
    norm = "self.norm = torch.nn.LayerNorm(96)" * ("self.norm" in forward)
    Path("weak.py").write_text(
        f"import os, torch\nstate = torch.ones(64, 96)\n"
        f"class Model(torch.nn.Module):\n    def __init__(self): super().__init__(); {norm}\n"
        f"    def forward(self, *x): return {forward}\ndef get_inputs(): return [{inputs}]\nget_init_inputs = list\n"
    )
    return "weak.py"


def objections(checked):
    return {finding.check: finding.status for finding in checked.findings if finding.status != "passed"}


@pytest.fixture(scope="module")
def checkers(build_cache):
    with closing(ProblemChecker("cpu")) as cpu, closing(ProblemChecker("cuda")) as cuda:
        yield {"cpu": cpu, "cuda": cuda}


@pytest.fixture
def check(checkers):
    return lambda name, device="cpu": checkers[device].check(Contest.find().problem(name), seed=1)


@pytest.mark.parametrize(
    "device", [pytest.param("cpu", marks=pytest.mark.slow), pytest.param("cuda", marks=pytest.mark.gpu)]
)
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "S1/swiglu")) for name in BUNDLED]
)
def test_bundled_problems_pass(check, name, device):
    checked = check(name, device)
    too_large = {"workloads": "skipped"} if name.startswith("S2/") and device == "cpu" else {}
    assert (checked.status, objections(checked)) == ("passed", too_large), checked


@pytest.mark.slow
def test_a_weak_workload_is_named(check):
    Path("weak").mkdir()
    source = Path(write_problem("(x[0] - x[1]).relu()", f"{X}, shift")).read_text()
    Path("weak/reference.py").write_text(source.replace("get_inputs()", "get_inputs(shift)"))
    Path("weak/problem.yaml").write_text("workloads: [{shift: 0}, {shift: 9}]")
    zeros = [finding for finding in check("weak").findings if finding.check == "zeros"]
    assert [(each.status, each.message.partition(":")[0]) for each in zeros] == [("failed", "workload 2 (shift=9)")]


@pytest.mark.slow
def test_independent_vectors_spoil_the_cosine_loss(check):
    source = (ROOT / "problems/S1/37/reference.py").read_text()
    Path("weak.py").write_text(f"{source}\ndef correlated_pairs(): return torch.randn(2, N, C, H, W).unbind()\n")
    failed = [finding.message for finding in check("weak.py").findings if finding.status == "failed"]
    assert any("input 0 replaced" in message or "input 1 replaced" in message for message in failed), failed


@pytest.mark.slow
@pytest.mark.parametrize("name", WEAK)
def test_each_weakness_is_found_and_no_other(check, name):
    forward, inputs, expected = WEAK[name]
    checked = check(write_problem(forward, inputs))
    either_way = {kind for kind, status in expected.items() if status is None}
    found = {kind: status for kind, status in objections(checked).items() if kind not in either_way}
    assert found == {"length": "warning"} | {kind: status for kind, status in expected.items() if status}, checked
    assert checked.status == ("failed" if "failed" in expected.values() else "passed")
    assert all(finding.advice for finding in checked.findings if finding.status in ("failed", "warning"))


@pytest.mark.parametrize(("name", "cause"), [("raises", "raises.py:"), ("secretly_random", "is random")])
def test_an_invalid_problem_fails(check, name, cause):
    checked = check(CASES / f"invalid/{name}.py")
    assert (checked.status, objections(checked)) == ("failed", {"runs": "failed"})
    assert (cause in checked.findings[-1].message, checked.seed) == (True, 1)


@pytest.mark.slow
def test_the_command_goes_on_after_a_bad_problem():
    for folder in ("problems/a", "problems/b", "submissions"):
        Path(folder).mkdir(parents=True)
    Path("problems/a/reference.py").touch()
    Path("problems/a/problem.yaml").write_text("mode: \\x1b[31m")
    Path(write_problem("x[0].relu()", "torch.rand(8)")).rename("problems/b/reference.py")
    done = cli("problem", "check", "--device", "cpu")
    assert done.returncode == 2
    for part in ("✗ failed   a", "mode must be", "✗ failed   b", "handed back passes on 60 of 60", "randn", "--seed"):
        assert part in done.stdout
    done = cli("problem", "check", "a", "--json")
    assert [(each["problem"], each["status"]) for each in json.loads(done.stdout)["problems"]] == [("a", "failed")]
    assert json.loads(cli("problem", "check", "b", "c", "--json").stdout)["error"] == "usage"


@pytest.mark.parametrize(("rate", "fewest", "most"), [(0, 0, 0), (0.005, 0, 0), (0.15, 197, 200), (0.5, 200, 200)])
def test_draws_go_on_until_the_rate_is_known(rate, fewest, most):
    chance, failed = random.Random(0), 0
    for _ in range(200):
        tally = Tally()
        while wants_more(tally.draws, 0.0, [tally]):
            tally.add(chance.random() < rate)
        failed += tally.is_too_high
    assert fewest <= failed <= most


def test_one_draw_in_twenty_is_allowed_and_time_ends_a_doubt():
    assert [Tally(passes, 40).is_too_high for passes in (2, 3)] == [False, True]
    assert [wants_more(draws, 1e6, [Tally(1, draws)]) for draws in (FEWEST_DRAWS - 1, FEWEST_DRAWS)] == [True, False]


@pytest.mark.parametrize(
    ("passes", "draws", "spent_s", "goes_on"),
    [(0, 4, 9, True), (0, 5, 9, False), (0, 30, 0.1, True), (1, 5, 9, True), (5, 5, 9, False)],
)
def test_a_quick_check_stops_early_unless_it_is_in_doubt(passes, draws, spent_s, goes_on):
    assert wants_more(draws, spent_s, [Tally(passes, draws)], is_quick=True) == goes_on


@pytest.mark.parametrize("share", [0, 0.3])
@pytest.mark.parametrize("offset", [0, 512, 16384])
def test_the_quick_look_at_junk_never_overrules_the_judge(share, offset):
    torch.manual_seed(0)
    rule, verdicts = Rule(lambda x: (x + offset) - offset, share=share), []
    first = Answer(*rule.bounds([torch.randn(20_000) ** 3]).values())
    assert not first.is_met_by(torch.zeros(1))
    for error in (1e-7, 1e-5, 1e-4, 1e-3, 2e-3, 0.02, 0.5):
        x = torch.randn(20_000) ** 3
        junk = x + error * torch.randn(20_000)
        junk[:2000] += 100 * share
        verdicts.append(rule.mismatch(lambda _, junk=junk: junk, [x]) is None)
        assert Answer(*rule.bounds([x]).values(), first.allowance()).is_met_by(junk) == verdicts[-1]
    assert set(verdicts) == {True, False}


def test_zeros_that_the_answer_has_are_not_counted_as_zeroed():
    values = torch.cat([torch.zeros(1000), -torch.arange(1.0, 22)])
    assert keeping_largest(values)(values).nonzero().flatten().tolist() == [1018, 1019, 1020]
    assert keeping_largest((values != 0).float()) is None
