from pathlib import Path

import pytest
import torch
from support import AFFINE, DEVICES, write_entry

from judge.runner.placement import Placement

REMEMBERS = """
    def forward(self, x):
        change, self.last = x - getattr(self, "last", 0), x
        return change
"""


def test_only_memory_that_the_model_has_let_go_is_poisoned():
    kept, memory, placement = torch.ones(4), bytearray(16), Placement()
    released = placement.note_output(torch.ones(4)).untyped_storage()
    placement.note_output(kept[1:])
    placement.note_output(torch.frombuffer(memory, dtype=torch.float32))
    placement.release_outputs()
    assert torch.empty(0).set_(released).isnan().tolist() == [True] * 4
    assert (kept.tolist(), memory) == ([1] * 4, bytearray(16))


@pytest.mark.parametrize("device", DEVICES)
def test_inputs_keep_their_address_and_count_as_written_to(sessions, device):
    forward = "kept.append(x)\nprint(x.data_ptr(), x._version)\nreturn 2 * x + 1"
    result = sessions[device].evaluate(AFFINE, write_entry("entry.py", forward, "kept = []"), record=False)
    addresses, versions = zip(*map(str.split, result.log.splitlines()[:20]), strict=True)
    assert (result.verdict, len(set(addresses)), len(set(versions))) == ("accepted", 1, 20)


def test_inputs_stay_the_same_objects(cpu):
    forward = "kept.append(x)\nprint(x is kept[0])\nreturn 2 * x + 1"
    result = cpu.evaluate(AFFINE, write_entry("entry.py", forward, "kept = []"), record=False)
    assert (result.verdict, result.log.split()[:20]) == ("accepted", ["True"] * 20)


@pytest.mark.parametrize("change", ["x.t_()", "x.unsqueeze_(0)", "x.data = x + 1", "x.requires_grad_()"])
def test_a_change_to_an_inputs_object_does_not_reach_the_next_call(cpu, change):
    forward = f"assert not x.requires_grad\ny = 2 * x + 1\n{change}\nreturn y"
    result = cpu.evaluate(AFFINE, write_entry("entry.py", forward), record=False)
    assert result.accepted, result.message


@pytest.mark.parametrize("device", DEVICES)
def test_an_input_that_the_reference_keeps_stays_as_it_is_for_both(sessions, device):
    inputs = "get_inputs, get_init_inputs = lambda: [torch.randn(64)], list\n"
    Path("change.py").write_text(f"import torch\nclass Model(torch.nn.Module):{REMEMBERS}{inputs}")
    Path("entry.py").write_text(f"import torch\nclass ModelNew(torch.nn.Module):{REMEMBERS}")
    result = sessions[device].evaluate("change.py", "entry.py", record=False)
    assert result.accepted, result.message
