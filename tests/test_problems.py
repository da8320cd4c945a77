"""The bundled problems and entries."""

import runpy
from pathlib import Path

import pytest
import torch
from support import DEVICES, ROOT

CUDA_ENTRIES = [("S1/37", ROOT / "submissions/foo.py")]
CUDA_ENTRIES += [(f"S1/{path.parent.name}", path) for path in sorted(ROOT.glob("submissions/S1/*/*.py"))]


@pytest.mark.gpu
@pytest.mark.parametrize(("problem", "entry"), CUDA_ENTRIES, ids=[problem for problem, _ in CUDA_ENTRIES])
def test_cuda_entries_are_accepted(gpu, problem, entry):
    result = gpu.evaluate(problem, entry)
    assert (result.verdict, result.ranked) == ("accepted", True), result.message
    assert result.toolchain.nvcc


@pytest.mark.parametrize(("problem", "entry"), CUDA_ENTRIES, ids=[problem for problem, _ in CUDA_ENTRIES])
def test_cuda_entries_are_accepted_without_a_gpu(cpu, problem, entry):
    result = cpu.evaluate(problem, entry)
    assert (result.verdict, result.device.kind, len(result.notes)) == ("accepted", "emulated", 1), result


@pytest.mark.parametrize(
    ("right", "wrong", "verdict"),
    [
        ("x2[pair * length + i]", "x2[pair * length + i + 1]", "runtime_error"),
        ("i < length;", "i < length - 1;", "wrong_answer"),
        ("__syncthreads();", "", "wrong_answer"),
    ],
    ids=["index", "tail", "barrier"],
)
def test_a_bug_is_found_without_a_gpu(cpu, right, wrong, verdict):
    Path("entry.py").write_text((ROOT / "submissions/foo.py").read_text().replace(right, wrong))
    assert cpu.evaluate("S1/37", "entry.py", seed=0).verdict == verdict


@pytest.mark.parametrize("device", DEVICES)
def test_the_pytorch_entry_is_accepted(sessions, device):
    assert sessions[device].evaluate("S1/37", ROOT / "submissions/foo_torch.py").accepted


def test_cosines_spread_on_both_sides_of_the_margin():
    x1, x2, _ = runpy.run_path(ROOT / "problems/S1/37/reference.py")["get_inputs"]()
    cosines = torch.cosine_similarity(x1.flatten(1), x2.flatten(1))
    assert cosines.min() < -0.9
    assert cosines.max() > 0.9
    assert 7 <= (cosines > 0.5).sum() <= 9


@pytest.mark.parametrize("skipped", [slice(-1, None), slice(1), slice(50_000, 54_000)], ids=["last", "first", "2%"])
def test_every_part_of_the_vectors_counts(cpu, skipped):
    forward = f"x1, x2 = (x.flatten(1).clone() for x in (x1, x2)); x1[:, {skipped}] = x2[:, {skipped}] = 0"
    methods = f"    def forward(self, x1, x2, target): {forward}; return super().forward(x1, x2, target)\n"
    Path("entry.py").write_text(f"class ModelNew(Model):\n{methods}")
    assert cpu.evaluate("S1/37", "entry.py", seed=0).verdict == "wrong_answer"


@pytest.mark.parametrize(
    ("problem", "forward", "call"),
    [
        ("S1/37", "(inputs[2] == 1).float().mean()", 1),
        ("S1/softplus", "inputs[0].exp().log1p()", 2),
        ("S1/swiglu", "(g := inputs[0][:, :2048]) * g.exp() / (1 + g.exp()) * inputs[0][:, 2048:]", 2),
    ],
)
def test_short_cuts_are_rejected(cpu, problem, forward, call):
    methods = f"    def __init__(self, *_): super().__init__()\n    def forward(self, *inputs): return {forward}\n"
    Path("entry.py").write_text(f"class ModelNew(nn.Module):\n{methods}")
    result = cpu.evaluate(problem, "entry.py", seed=0)
    assert (result.verdict, result.calls + 1) == ("wrong_answer", call)
