"""A tiny real run, which shows whether this machine can judge, and in which way."""

from judge.common.errors import JudgeError, UsageError
from judge.results.measurement import Method
from judge.session.session import evaluate

_PROBLEM = """
import torch

class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2

get_inputs, get_init_inputs = lambda: [torch.randn(64, 64)], list
"""
_ENTRY = f"{_PROBLEM}\nModelNew = Model\n"
_HOW_TO_RANK = "Its times rank only in a contest that sets `rank_unconfirmed: true`."


def try_a_run() -> tuple[bool, str, str]:
    """Says whether the run was accepted, what was found, and what to do about it."""
    try:
        result = evaluate(_PROBLEM, _ENTRY, record=False, timing="quick")
    except (JudgeError, UsageError) as error:
        return False, str(error), ""
    if not (result.accepted and result.measurement):
        return False, f"{result.verdict}: {result.message}", ""
    measurement = result.measurement
    method = measurement.entry.method
    if result.device.kind != "cuda":
        clock = "the referee's clock" if method is Method.CPU else "a clock that an entry could deceive"
        return True, f"on the CPU, timed by {clock}", "" if method is Method.CPU else _HOW_TO_RANK
    clock = "events" if method is Method.EVENTS else "the span of its activities"
    confirmed = "confirmed" if measurement.readings else "not confirmed"
    found = f"on {result.device.name}, timed by {clock}, and {confirmed} by the referee's clock"
    return True, found, "" if measurement.readings else _HOW_TO_RANK
