"""The second baseline: the reference under `torch.compile`, judged like any entry and remembered."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from judge.common.cached import CachedMeasurement
from judge.common.errors import UsageError
from judge.common.text import shortened
from judge.problems.sources import Sources
from judge.protocol.jobs import Job
from judge.results.result import MAY_BE_HIGH, NO_COMPILED_TIME, Result, Verdict

_ENTRY = b"""
import torch

class ModelNew(Model):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        torch.compiler.reset()  # Otherwise a second workload would get kernels for any shape.
        torch.nn.Module.compile(self)
"""
_COMPILING_S = 600.0
_UNSURE = "torch.compile was timed on a busy device. --time-compiled times it again."


@dataclass(frozen=True)
class _Baseline:
    time_us: float | None
    failure: str
    is_sure: bool
    """False if the device was busy or full, so that another try could differ."""

    def __post_init__(self) -> None:
        if self.time_us is not None and not 0 < self.time_us < math.inf:
            raise ValueError("a time is positive and finite")


class CompiledBaseline:
    """Measures and caches the baseline for the problem, the device model and the torch of one timed result."""

    def __init__(self, job: Job, result: Result) -> None:
        self._job = job
        self._result = result
        key = (result.problem_hash, result.mode, result.device.name, result.toolchain.torch, result.toolchain.judge)
        self._cached = CachedMeasurement(Path(job.cache), _Baseline, "torch.compile", *key)
        self._known = self._cached.read()

    @property
    def is_settled(self) -> bool:
        return self._known is not None and self._known.is_sure

    def measure(self, judge: Callable[[Job], Result]) -> None:
        try:
            compiled = self._judged(judge)
        except UsageError as error:
            self._known = _Baseline(None, f"an error: {_first_line(str(error))}", is_sure=False)
            return
        failure = "" if compiled.time_us else f"{compiled.verdict}: {_first_line(compiled.message)}"
        disturbed = any(note.endswith(MAY_BE_HIGH) for note in compiled.notes)
        self._known = _Baseline(
            compiled.time_us, failure, not disturbed and compiled.verdict is not Verdict.MEMORY_LIMIT
        )
        if compiled.verdict is not Verdict.JUDGE_ERROR:
            self._cached.write(self._known)

    def _judged(self, judge: Callable[[Job], Result]) -> Result:
        job = self._job
        return judge(
            replace(
                job,
                entry=Sources(job.problem.sources.folder, "compiled_reference.py", {"compiled_reference.py": _ENTRY}),
                time_limit_s=_COMPILING_S + (job.problem.settings.limits.time_s or 0),
                triton_cache=b"",
                save_failure=None,
                replay=None,
                timing="full",
                # Other shapes would be compiled too, and turn the timed kernels into general ones.
                check_test_cases=False,
            )
        )

    def added_to_result(self) -> Result:
        known, result = self._known, self._result
        if known is None or result.time_us is None:
            return result
        if known.time_us is None:
            return replace(result, notes=(*result.notes, f"{NO_COMPILED_TIME}, since it got {known.failure}"))
        unsure = () if known.is_sure else (_UNSURE,)
        return replace(result, compiled_us=known.time_us, notes=(*result.notes, *unsure))


def _first_line(text: str) -> str:
    return shortened(text.partition("\n")[0], 300)
