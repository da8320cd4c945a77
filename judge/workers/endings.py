"""Puts the end of a runner's process into words."""

import re
import signal
from collections.abc import Mapping
from pathlib import Path

from judge.common.text import size_text
from judge.results.result import Verdict
from judge.sandbox.messages import Ended


class RejectionError(Exception):
    """Ends a run with a verdict."""

    def __init__(self, verdict: Verdict, message: str) -> None:
        super().__init__(message)
        self.verdict = verdict
        self.message = message


class NeedsTorchsWeightsError(Exception):
    """Ends a run that may have failed only because its large random weights were drawn on the device."""


def death(ended: Ended, memory_limit: int, folders: Mapping[Path, str]) -> RejectionError:
    place = _place(ended.stack, folders)
    if ended.over_memory:
        return RejectionError(Verdict.MEMORY_LIMIT, f"used more than {size_text(memory_limit)} of host memory{place}")
    if ended.excess:
        return RejectionError(Verdict.RULE_VIOLATION, f"it had {ended.excess}{place}")
    if ended.status is None:
        cause = "the process closed the socket that the judge uses to talk to it"
    elif ended.status >= 0:
        cause = f"the process exited with status {ended.status} before it gave an answer"
    else:
        names = {number.value: number.name for number in signal.Signals}
        name = names.get(-ended.status, f"signal {-ended.status}")
        cause = f"the process was killed by {name} ({signal.strsignal(-ended.status)})"
    return RejectionError(Verdict.RUNTIME_ERROR, cause + place)


def overrun(ended: Ended, limit_s: float, folders: Mapping[Path, str], on_gpu: bool) -> RejectionError:
    place = _place(ended.stack, folders)
    if on_gpu and not place:
        place = ", waiting for the GPU: does a kernel loop forever?"
    return RejectionError(Verdict.TIME_LIMIT, f"still running at the time limit of {limit_s:g} s{place}")


def _place(stack: str, folders: Mapping[Path, str]) -> str:
    """Finds the innermost line of foreign code in faulthandler's dump."""
    for escaped, line, function in re.findall(r'^ +File "(.+)", line (\d+) in (.+)$', stack, re.MULTILINE):
        file = Path(re.sub(r"\\(?:x(\w{2})|u(\w{4})|U(\w{8}))", _unescaped, escaped))
        for folder, shown in folders.items():
            if file.is_relative_to(folder):
                return f"\nat {Path(shown, file.relative_to(folder))}:{line}, in {function}"
    return ""


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return chr(int(escape[escape.lastindex or 0], 16))
    except ValueError:
        return escape[0]
