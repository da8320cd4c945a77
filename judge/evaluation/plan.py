"""Decides which of a problem's tests and workloads a run goes through, and in which order."""

from dataclasses import dataclass, field, replace

from judge.common.errors import UsageError
from judge.evaluation.reference import reference_error
from judge.problems.problem import Problem
from judge.problems.workloads import Arguments, workload_name
from judge.protocol.messages import Survey, Surveyed
from judge.workers import limits
from judge.workers.client import RunnerClient
from judge.workers.context import RunContext
from judge.workers.endings import RejectionError

_MOST_VALUES = {"emulated": 2**21, "cpu": 2**23}
"""How many values a workload's inputs and weights may have without a GPU, if the problem has tests."""
_NO_WORKLOADS = "the timed shape, which `workloads` does not give,"


@dataclass(frozen=True)
class Workload:
    """One model with its inputs: a workload of the problem's, one of its tests, or its only shape."""

    position: int = 0
    """Its index in the list of the problem's workloads, followed by its tests."""
    arguments: Arguments = field(default_factory=dict)
    name: str = ""
    """Empty for a problem's only shape."""
    is_timed: bool = True
    has_test_cases: bool = False
    """Whether its model also gets the calls of `get_test_inputs`."""
    is_replayed: bool = False
    """Whether its first call is the one that a failure file holds."""

    def named(self, text: str) -> str:
        """Puts its name before a message."""
        return f"{self.name}: {text}" if self.name else text


@dataclass(frozen=True)
class RunPlan:
    workloads: tuple[Workload, ...]
    left_out: tuple[str, ...] = ()
    """The names of what is too large to run without a GPU."""


def timed_workloads(problem: Problem) -> list[Workload]:
    listed = enumerate(problem.settings.workloads)
    return [Workload(index, each, workload_name("workload", index, each)) for index, each in listed] or [Workload()]


def plan_run(context: RunContext, reference: RunnerClient, replayed: int | None = None) -> RunPlan:
    """Puts the small tests first, since they find most faults soonest. `replayed` is the position to begin with."""
    problem = context.job.problem
    timed = timed_workloads(problem)
    tests = [
        Workload(len(timed) + index, each, workload_name("test", index, each), is_timed=False)
        for index, each in enumerate(problem.settings.tests if context.job.check_test_cases else ())
    ]
    if replayed is not None and not 0 <= replayed < len(timed) + len(tests):
        raise UsageError(f"{context.job.replay} holds inputs of a workload that {problem.id} no longer has.")
    kind = context.device.info.kind
    surveyed = _survey(context, reference, timed, tests, _MOST_VALUES.get(kind))
    if kind == "cpu" and any(place < len(timed) for place in surveyed.too_large):
        # Nothing will be timed, so only small shapes are worth the wait.
        surveyed = _survey(context, reference, timed, tests, _MOST_VALUES["emulated"])
    large = set(surveyed.too_large) - {replayed}
    too_large = [each for each in timed if each.position in large]
    if too_large:
        # With only large tests, the first still gives a verdict.
        small = [each for each in tests if each.position not in large] or tests[:1]
        too_large += [each for each in tests if each not in small]
        tests = small
    # A score needs every workload, so none is timed if one is left out.
    kept = [replace(each, is_timed=not too_large) for each in timed if each not in too_large]
    # The test cases are made for the first workload's model, so only one that is built alike can take them.
    alike = (each for each in [*kept, *tests] if _same_model(each, timed[0], surveyed.model_keys))
    host = next(alike, None) if context.job.check_test_cases else None
    planned = [
        replace(each, has_test_cases=each is host, is_replayed=each.position == replayed) for each in [*tests, *kept]
    ]
    left_out = [each.name or "the timed shape" for each in too_large]
    if context.job.check_test_cases and not host:
        left_out.append("any calls of get_test_inputs")
    return RunPlan(tuple(sorted(planned, key=lambda each: not each.is_replayed)), tuple(left_out))


def _same_model(one: Workload, other: Workload, model_keys: tuple[str, ...]) -> bool:
    return all(one.arguments.get(key) == other.arguments.get(key) for key in model_keys)


def _survey(
    context: RunContext, reference: RunnerClient, timed: list[Workload], tests: list[Workload], most_values: int | None
) -> Surveyed:
    if not (tests or timed[0].name):
        return Surveyed((), ())
    workloads, small = (tuple((each.name or _NO_WORKLOADS, each.arguments) for each in one) for one in (timed, tests))
    request = Survey(context.job.problem.sources, workloads, small, most_values if tests else None)
    reference.renew_time_limit(limits.reference_step_limit_s(context.job))
    try:
        return reference.request(request, Surveyed)
    except RejectionError as error:
        raise reference_error(context, "while loading", error) from None
