"""The caller's side of `judge problem check`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from judge.common.errors import ProblemError
from judge.common.text import printable
from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.protocol.jobs import Finding
from judge.results.result import DeviceInfo, Verdict
from judge.scheduling.request import blank_result, check_options, checked_device, plain_job
from judge.scheduling.warm_referee import WarmReferee

_ITSELF = {"own_entry.py": b"class ModelNew(Model):\n    pass\n"}


@dataclass(frozen=True)
class Checked:
    problem: str
    status: Literal["passed", "failed", "judge_error"]
    findings: tuple[Finding, ...]
    seed: int | None = None
    device: DeviceInfo | None = None


def invalid(error: Exception | str) -> Finding:
    return Finding("runs", "failed", printable(str(error)), "Fix that first: the other checks depend on it.")


class ProblemChecker:
    """Checks problems one after another, and keeps its processes warm in between."""

    def __init__(self, device: str = "auto", *, sandbox: bool = True, shows_hidden_tests: bool = False) -> None:
        self._shows_hidden_tests = shows_hidden_tests
        self._device = checked_device(device)
        self._sandbox = sandbox
        self._referee = WarmReferee(self._device, sandbox, "judge.authoring.checks.main")

    def check(
        self, problem: Problem, seed: int | None = None, progress: Callable[[str], None] = lambda text: None
    ) -> Checked:
        check_options(seed, time_limit=None, record=False, publish=False, replaying=False)
        entry = Sources(problem.sources.folder, "own_entry.py", _ITSELF)
        blank = blank_result(problem, entry, self._device, "judge", seed, self._sandbox)
        job = plain_job(problem, entry, blank, self._sandbox)
        job = replace(job, timing="quick", shows_hidden_tests=self._shows_hidden_tests)
        try:
            judged = self._referee.judge(job, progress)
        except ProblemError as error:
            return Checked(job.blank.problem, "failed", (invalid(error),), job.blank.seed)
        result = judged.result
        if result.verdict is Verdict.JUDGE_ERROR:
            return Checked(result.problem, "judge_error", (Finding("runs", "skipped", result.message),), result.seed)
        failed = any(finding.status == "failed" for finding in judged.findings)
        return Checked(result.problem, "failed" if failed else "passed", judged.findings, result.seed, result.device)

    def close(self) -> None:
        self._referee.close()
