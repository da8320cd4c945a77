"""--precision and --allclose, and building ahead."""

import os
import runpy
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from playing import REFERENCE, entry
from support import AFFINE, ROOT

import judge
from judge.authoring.checks.junk import Answer
from judge.checking.allclose import allclose_mismatch
from judge.checking.checker import Checker
from judge.problems.problem import text_problem
from judge.problems.settings import Tolerance
from judge.problems.sources import read_entry, text_sources
from judge.scheduling.examiner import Options
from judge.scheduling.prebuilder import LazyPrebuilder
from judge.scheduling.queue import DeviceQueue

_OF_A_SPARE_RUNNER = 2
LOOKUP = """
import torch

class Model(torch.nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.table, self.scale = torch.nn.Embedding(5000, 8), scale

    def forward(self, x, places):
        return self.table(places) * self.scale + x

def get_init_inputs():
    return [torch.rand(8)]

def get_inputs():
    return [torch.randn(64, 8), torch.randint(5000, (64,))]
"""
NAMES_ITS_DTYPES = """
class ModelNew(Model):
    def forward(self, x, places):
        print(x.dtype, places.dtype, self.table.weight.dtype, self.scale.dtype)
        return super().forward(x, places)
"""
BUILDS_IN_INIT = """
from torch.utils.cpp_extension import load_inline

class ModelNew(Model):
    def __init__(self):
        super().__init__()
        load_inline("late", SOURCE, no_implicit_headers=True, is_python_module=False)
"""


def examine(session, problem, text, **options):
    return session._judge.examiner.examine(problem, text_sources(text, "entry.py"), Options(author="a", **options))


@pytest.mark.slow
def test_precision_casts_what_is_floating_point(cpu):
    problem = replace(text_problem(LOOKUP), precision="bf16")
    result = examine(cpu, problem, NAMES_ITS_DTYPES).result
    assert result.accepted, result.message
    assert result.log.startswith("torch.bfloat16 torch.int64 torch.bfloat16 torch.bfloat16\n")
    assert result.problem_hash != text_problem(LOOKUP).digest()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "forward", "verdict"),
    [("x * 1e-6", "x * 0", "accepted"), ("x * 1e3", "x * 1e3 + 0.01", "wrong_answer")],
)
def test_allclose_can_decide_and_the_other_rule_is_heard(cpu, reference, forward, verdict):
    problem = replace(text_problem(REFERENCE.replace("SCALE * x + 1", reference)), allclose=True)
    judged = examine(cpu, problem, entry(f"return {forward}"), compare_rules=True)
    assert (judged.result.verdict, judged.rules_disagree) == (verdict, True)
    assert "KernelBench's allclose decided, and not the judge's own rule." in judged.result.notes


@pytest.mark.parametrize(("dtype", "usual"), [(torch.float32, 1e-4), (torch.float16, 1e-2), (torch.complex64, 1e-4)])
@pytest.mark.parametrize("chosen", [None, 0.05])
def test_allclose_is_torchs(dtype, usual, chosen):
    problem, tolerance = replace(text_problem(""), allclose_tolerance=chosen), chosen or usual
    generator, outcomes = torch.Generator().manual_seed(0), set()
    for size in (0.1, 0.3, 0.5, 0.7, 1, 3, torch.nan):
        expected, noise = torch.randn(2, 5, 7, generator=generator).to(dtype)
        got = expected + noise * size * tolerance
        outcomes.add(close := torch.allclose(expected, got, tolerance, tolerance))
        assert (allclose_mismatch({"output": got}, {"output": expected}, problem, chunk=8) is None) == close
    assert outcomes == {True, False}


def test_junk_is_tried_under_the_rule_that_decides():
    [bounds] = Checker(Tolerance(), chunk=64).bounds({"output": torch.randn(100) * 1e-6}, lambda *_: {}).values()
    met = [Answer(bounds, allclose=tolerance).is_met_by(torch.zeros(1)) for tolerance in (None, 1e-4, 1e-7)]
    assert met == [False, True, False]


def test_threads_that_read_entries_leave_the_callers_warnings_alone():
    before = list(warnings.filters)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(read_entry, [ROOT / "submissions/foo.py"] * 200))
    assert warnings.filters == before


@pytest.mark.slow
def test_a_prebuild_builds_what_is_made_in_init_and_its_failures_are_not_built_again(cpu, tmp_path):
    late = BUILDS_IN_INIT.replace("SOURCE", repr(f"// {tmp_path}"))
    problem, examiner = text_problem(REFERENCE), cpu._judge.examiner
    broken = text_sources(BUILDS_IN_INIT.replace("SOURCE", "'int x = Typo;'"), "entry.py")
    stages = []
    with closing(LazyPrebuilder("cpu", sandbox=True)) as prebuilder:
        queue = DeviceQueue(examiner, prebuilder.prebuild)
        with queue.turn(problem, text_sources(late, "entry.py"), Options(in_bulk=True)):
            assert [each.cached for each in examine(cpu, problem, late).result.builds] == [True]
        with queue.turn(problem, broken, Options(in_bulk=True)) as options:
            result = examiner.judge(problem, broken, Options(failed_builds=options.failed_builds), stages.append)
    assert (result.verdict, "Typo" in result.message) == ("compile_error", True)
    assert [stage for stage in stages if stage.startswith("Building")] == []


def test_an_emulated_entry_that_launches_nothing_has_no_kernel_of_its_own(cpu):
    judged = examine(cpu, text_problem(REFERENCE), entry(top="CUDA = '__global__ void idle() {}'"))
    assert (judged.result.device.kind, judged.result.accepted, judged.ran_own_kernel) == ("emulated", True, False)


def test_a_session_takes_text(cpu):
    result = cpu.evaluate(REFERENCE, entry("assert self.training\n        return x"), mode="train", record=False)
    assert (result.verdict, result.mode, result.entry) == ("wrong_answer", "train", "entry.py")
    for keywords, cause in [({"submission": "#" * 2**21 + "\n"}, "larger than 2 MiB"), ({"mode": "test"}, "train or")]:
        with pytest.raises(judge.UsageError, match=cause):
            cpu.evaluate(**{"problem": REFERENCE, "submission": entry()} | keywords)


def test_the_example_rewards_entries_from_several_threads(tmp_path, capsys):
    (tmp_path / "path.txt").write_text(str(AFFINE / "accepted/plain.py"))
    files = [AFFINE / each for each in ("accepted/plain.py", "accepted/cpp.py", "rejected/drops_tail.py")] + [
        "path.txt"
    ]
    runpy.run_path(ROOT / "examples/reward.py")["main"](REFERENCE, *map(str, files))
    plain, own, wrong, path = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert (plain, wrong, path) == (0.1, 0, 0)
    assert own > 1 or torch.cuda.is_available()


def test_the_referee_keeps_no_files_of_finished_runs(cpu):
    def open_files_after(problem, forward):
        cpu.evaluate(problem, entry(forward), record=False)
        # This one needs no runner, and is answered once the last run has been cleared away.
        cpu.evaluate(problem, "import cupy\n", record=False)
        links = Path(f"/proc/{cpu._judge.examiner.referee._running[0]._process.family()[0]}/fd")
        return sum("memfd" in os.path.realpath(link) for link in links.iterdir())

    counts = [open_files_after(f"{REFERENCE}# {n}", "return x") for n in range(5)]
    assert max(counts) - min(counts) <= _OF_A_SPARE_RUNNER
