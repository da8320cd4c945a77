"""`judge profile` on a problem with workloads, tests and a backward pass."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import torch
from support import cli, write_problem

from judge.authoring.profiling import probes
from judge.authoring.profiling.main import profile_workloads
from judge.cli.profile import profile_lines
from judge.common.errors import JudgeError
from judge.problems.problem import read_problem
from judge.problems.sources import text_sources
from judge.protocol.profiles import Kernel
from judge.runner import probe

REFERENCE = """
import torch

class Model(torch.nn.Module):
    def __init__(self, columns=4):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(columns))

    def forward(self, x):
        return x.sin() * self.weight

get_inputs = lambda rows=2, columns=4: [torch.randn(rows, columns, requires_grad=True)]
get_init_inputs = lambda columns=4: [columns]
get_test_inputs = lambda: [[torch.randn(3, 4)]]
"""
ENTRY = """
class ModelNew(Model):
    def forward(self, x):
        print("forward", len(x))
        output = super().forward(x)
        if output.requires_grad:
            output.register_hook(lambda gradient: print("backward", len(gradient)))
        return output
"""
HIDDEN = "import torch\nget_test_inputs = lambda: [[torch.randn(99, 4)]]"
SETTINGS = "backward: true\nworkloads: [{rows: 8}, {rows: 64, columns: 5}]\ntests: [{rows: 1, columns: 1}]"


def problem(settings):
    folder = write_problem("sine", REFERENCE, settings)
    (folder / "hidden_tests.py").write_text(HIDDEN)
    return folder


@pytest.fixture
def profiled(monkeypatch, tmp_path, capsys):
    """Runs the probes in this process on the CPU. It gives the profile, and the entry's calls under each tool."""
    runs = []

    def spawn(context, tool, environment):
        runs.append((tool[0] if tool else "trace", []))
        process = MagicMock()
        process.stop().log = "========= ERROR SUMMARY: 0 errors"
        return process

    def request(message, reply):
        try:
            return probe._probe(message, None, tmp_path / f"scratch{len(runs)}")
        except ValueError as error:
            raise JudgeError(str(error)) from None
        finally:
            runs[-1][1].extend(dict.fromkeys(capsys.readouterr().out.splitlines()))

    def trace(call, draw, gpu, scratch):
        call(*(arguments := draw(1)))
        return (Kernel("scale", float(len(arguments[0])), 1),)

    def profiled(settings, entry=ENTRY):
        context = MagicMock()
        context.job.problem = read_problem("sine", problem(settings) / "reference.py")
        context.job.entry, context.job.blank.seed = text_sources(entry, "entry.py"), 1
        return profile_workloads(context, 132), runs

    for name in ("Channel", "Connection", "limits", "find_in_toolkit"):
        monkeypatch.setattr(probes, name, MagicMock())
    monkeypatch.setattr(probes, "_spawn", spawn)
    monkeypatch.setattr(probes, "RunnerClient", lambda *_, **__: MagicMock(request=request))
    monkeypatch.setattr(probe, "open_device", lambda name: MagicMock(torch_device=torch.device("cpu")))
    monkeypatch.setattr(probe, "Extensions", MagicMock())
    monkeypatch.setattr(probe, "trace", trace)
    monkeypatch.setattr(torch.cuda.profiler, "profile", nullcontext)
    # Importing a program changes these.
    monkeypatch.setattr(sys, "meta_path", sys.meta_path[:])
    monkeypatch.setattr(sys, "argv", sys.argv[:])
    return profiled


def both_ways(*rows):
    return [f"{direction} {each}" for each in rows for direction in ("forward", "backward")]


@pytest.mark.slow
def test_each_workload_is_profiled_and_the_sanitizer_gets_all_but_the_hidden_tests(profiled):
    found, runs = profiled(SETTINGS)
    assert runs == [
        *((tool, both_ways(rows)) for rows in (8, 64) for tool in ("trace", "ncu")),
        *[("compute-sanitizer", both_ways(1, 8, 3, 64))] * 2,
    ]
    assert [tool.name for tool in found.tools] == ["cuobjdump", "ncu", "memcheck", "racecheck"]
    text = "\n".join(profile_lines(found))
    assert "Kernels of workload 1 (rows=8): 8.00 µs" in text
    assert "Kernels of workload 2 (rows=64, columns=5): 64.00 µs" in text


def test_a_problem_without_workloads_has_its_kernels_at_the_top(profiled):
    found, runs = profiled("")
    assert ([kernel.time_us for kernel in found.kernels], found.workloads) == ([2], ())
    assert runs[-1] == ("compute-sanitizer", ["forward 2", "forward 3"])


def test_a_workload_that_fails_is_named_and_the_others_are_profiled(profiled):
    found, _ = profiled(SETTINGS, ENTRY.replace("return output", "return int('x') if len(x) == 8 else output"))
    assert [len(each.kernels) for each in found.workloads] == [0, 1]
    assert (found.tools[0].status, found.tools[0].message[:21]) == ("failed", "workload 1 (rows=8): ")


@pytest.mark.gpu
def test_on_a_gpu_each_workload_has_the_kernels_of_both_passes():
    Path("entry.py").write_text(ENTRY)
    done = cli("profile", problem(SETTINGS), "entry.py", "--json")
    found = json.loads(done.stdout)
    assert [each["arguments"]["rows"] for each in found["workloads"]] == [8, 64], found
    for each in found["workloads"]:
        names = " ".join(kernel["name"] for kernel in each["kernels"])
        assert "sin_kernel" in names and "cos_kernel" in names
    assert (done.returncode, [tool for tool in found["tools"] if tool["status"] == "failed"]) == (0, [])
