"""Converts one level of one run to the files that KernelBench's analysis reads. Their times are in milliseconds."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from judge.batch.report import Run
from judge.common.errors import UsageError
from judge.problems.problem import REFERENCE, read_problem
from judge.results.result import Result, Verdict


def eval_results(run: Run, problems: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    """Builds eval_results.json. A missing sample fails. An unjudged one is left out: the format cannot express it."""
    results = {(entry.sample.problem, entry.sample.number): entry.result for entry in run.entries["entry"]}
    found = defaultdict(list)
    for problem in sorted(problems, key=lambda problem: int(_number(problem))):
        for number in range(run.score.samples):
            if (problem, number) not in results:
                found[_number(problem)].append(_sample(number, None))
            elif (result := results[problem, number]) and result.verdict is not Verdict.JUDGE_ERROR:
                found[_number(problem)].append(_sample(number, result))
    return found


def reference_times(run: Run, problems: dict[str, Path]) -> dict[str, dict[str, dict[str, Any]]]:
    """Gives each problem's reference time from its first timed sample, so that KernelBench's speedups match ours.

    The analysis drops a problem that is not listed, so one that was never timed has a mean of 0.
    """
    first_ms = run.entries.groupby("problem")["reference_us"].first().reindex(list(problems)).fillna(0) / 1000
    times = {
        _file_name(problem, file): {"mean": float(first_ms[problem]), "hardware": run.score.device}
        for problem, file in problems.items()
    }
    return {run.score.level: times}


def _file_name(problem: str, file: Path) -> str:
    if file.name != REFERENCE:
        return file.name
    with suppress(UsageError):  # Its results already say why it cannot be read.
        return read_problem(problem, file).settings.kernelbench_name or problem
    return problem


def _number(problem: str) -> str:
    return problem.partition("/")[2]


def _sample(number: int, result: Result | None) -> dict[str, Any]:
    time_ms = result.time_us / 1000 if result and result.time_us else -1.0
    statistics = {"median": time_ms, "num_trials": result.samples} if result and result.time_us else {}
    return {
        "sample_id": number,
        "compiled": result is not None and result.verdict is not Verdict.COMPILE_ERROR,
        "correctness": result is not None and result.accepted,
        "runtime": time_ms,
        "runtime_stats": statistics,
        "metadata": {"verdict": result.verdict.value, "message": result.message, "hardware": result.device.name}
        if result
        else {"verdict": "missing"},
    }
