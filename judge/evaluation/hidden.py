"""The last stage: a problem's hidden tests.

The entry sees their inputs, so it gets a process of its own for them, of which nothing is kept but the verdict.
"""

import secrets
from contextlib import nullcontext
from dataclasses import replace

from judge.common.errors import ProblemError
from judge.evaluation.evidence import Ending
from judge.evaluation.loading import load_models
from judge.evaluation.models import Runners
from judge.evaluation.plan import Workload
from judge.evaluation.untimed import check_test_cases
from judge.results.result import Verdict
from judge.workers.context import RunContext
from judge.workers.endings import RejectionError

_FAILS = "it fails one of the problem's hidden tests"
_NOT_RUN = "the problem's hidden tests could not be run"
_ADVICE = "An organiser can see why with `judge problem check`."


def check_hidden_tests(context: RunContext, workload: Workload) -> Ending | None:
    """Says how the entry fails them, if it does. They go to the model of `workload`."""
    context.progress("Running the hidden tests")
    job = replace(context.job, replay=None, keep_warm=False)
    # What it builds meanwhile, and under which name, could tell the shapes too.
    unheard = replace(context, job=job, progress=lambda text: None, new_builds=set(), failed_builds={})
    try:
        _run(unheard, replace(workload, is_replayed=False))
    except RejectionError as error:
        said = _NOT_RUN if error.verdict is Verdict.JUDGE_ERROR else _FAILS
        return Ending(error.verdict, f"{said}: {error.message}" if job.shows_hidden_tests else said)
    except Exception as error:
        if job.shows_hidden_tests:
            raise
        if isinstance(error, ProblemError):
            raise ProblemError(f"The hidden tests of {job.problem.id} fail on its reference. {_ADVICE}") from None
        return Ending(Verdict.JUDGE_ERROR, f"{_NOT_RUN}. {_ADVICE}")
    return None


def _run(context: RunContext, workload: Workload) -> None:
    # Not the run's seed, which the result shows.
    runners = Runners(context, secrets.randbits(62), for_hidden_tests=True)
    try:
        runners.emulate_if_needed()
        check_test_cases(load_models(runners, workload, nullcontext()))
    finally:
        runners.close(reference_is_sound=False)
