"""A judge for GPU kernel contests. The names in `__all__` are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judge.common.errors import ProblemError, UsageError
    from judge.contest.frame import leaderboard
    from judge.results.result import Result, Verdict
    from judge.runner.checker import compare
    from judge.session.session import Session, evaluate

__version__ = "0.2.0"
__all__ = ["ProblemError", "Result", "Session", "UsageError", "Verdict", "compare", "evaluate", "leaderboard"]

_HOMES = {
    "ProblemError": "judge.common.errors",
    "UsageError": "judge.common.errors",
    "Result": "judge.results.result",
    "Verdict": "judge.results.result",
    "Session": "judge.session.session",
    "compare": "judge.runner.checker",
    "evaluate": "judge.session.session",
    "leaderboard": "judge.contest.frame",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'judge' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
