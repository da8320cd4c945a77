"""The bundled problems with workloads, and their entries."""

from pathlib import Path

import pytest
from support import ROOT

from judge.emulator.limits import can_interpret_triton

# A fault that each entry could have, as the text before and after, and where the judge finds it.
FAULTS = {
    "top_k": ("k + rank] = column;", "k + rank] = column | 1;", "check_output"),
    "rms_norm": (" - values[i] * mean", "", "gradient"),
    "int8_matmul": ("steps < k - start", "steps < k - start - 16", "test 1"),
    "paged_attention": ("min(lengths[sequence] - first, PART)", "min(most_pages * PAGE - first, PART)", "test 1"),
}
NEEDS_TRITON = pytest.mark.skipif(not can_interpret_triton(), reason="needs Triton 3.6")
EMULATED = [pytest.param(name, marks=[NEEDS_TRITON] * (name == "int8_matmul")) for name in FAULTS]


def entry_of(name):
    return next((ROOT / "submissions/S2" / name).glob("plain.*"))


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_each_entry_is_ranked_on_three_workloads(gpu, name):
    result = gpu.evaluate(f"S2/{name}", entry_of(name))
    assert (result.verdict, result.ranked, len(result.workloads)) == ("accepted", True, 3), result.message
    assert all(0 < each.floor.time_us < each.time_us for each in result.workloads)


@pytest.mark.slow
@pytest.mark.parametrize("name", EMULATED)
def test_without_a_gpu_each_entry_is_accepted_and_its_fault_is_found(cpu, name):
    entry, (before, after, said) = entry_of(name), FAULTS[name]
    right = cpu.evaluate(f"S2/{name}", entry)
    assert (right.verdict, right.device.kind) == ("accepted", "emulated"), right.message
    Path(entry.name).write_text(entry.read_text().replace(before, after))
    wrong = cpu.evaluate(f"S2/{name}", entry.name)
    assert (wrong.verdict, said in wrong.message) == ("wrong_answer", True), wrong.message
