"""What an output that is not exact gets on a device that has no memory for further runs of the reference."""

import pytest
from support import write_entry

PROBLEM = """
import builtins, torch
class Model(torch.nn.Module):
    def forward(self, x):
        if vars(builtins).setdefault("first_model", self) is not self:
            raise {error}
        return (x + 8192) - 8192
get_inputs, get_init_inputs = lambda: [torch.randn(64, 96)], list
"""


@pytest.mark.parametrize(
    ("error", "forward", "verdict"),
    [
        ("torch.OutOfMemoryError()", "return x.double().float()", "judge_error"),
        ("torch.OutOfMemoryError()", "return 1.1 * x", "wrong_answer"),
        ("ValueError()", "return x.double().float()", "wrong_answer"),
    ],
    ids=["perhaps right", "far off", "another cause"],
)
def test_an_entry_is_not_blamed_for_a_lack_of_memory(cpu, error, forward, verdict):
    problem = PROBLEM.format(error=error)
    result = cpu.evaluate(problem, write_entry("entry.py", forward), record=False)
    assert result.verdict == verdict, result.message
    assert ("no room" in result.message) == (verdict == "judge_error")
