"""The caller's side of `judge profile`."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from msgspec import structs

from judge.common.errors import UsageError
from judge.problems.contest import Contest
from judge.problems.sources import read_entry
from judge.protocol.jobs import Job, Judged
from judge.scheduling.compiled import CompiledBaseline
from judge.scheduling.request import blank_result, check_options, checked_device, plain_job
from judge.scheduling.warm_referee import WarmReferee

NEEDS_A_GPU = "judge profile needs a GPU. On the CPU, `judge run` checks an entry."


def profile_entry(
    problem: str,
    submission: str,
    *,
    device: str,
    seed: int | None,
    time_limit: float | None,
    sandbox: bool,
    use_tools: bool,
    progress: Callable[[str], None],
) -> Judged:
    check_options(seed, time_limit, record=False, publish=False, replaying=False)
    device = checked_device(device).replace("auto", "cuda")
    if device == "cpu":
        raise UsageError(NEEDS_A_GPU)
    found, entry = Contest.find().problem(problem), read_entry(submission)
    job = replace(
        plain_job(found, entry, blank_result(found, entry, device, None, seed, sandbox), sandbox),
        seed_is_secret=seed is None,
        time_limit_s=time_limit,
        use_tools=use_tools,
    )
    return profile_job(job, device, progress)


def profile_job(job: Job, device: str, progress: Callable[[str], None]) -> Judged:
    with closing(WarmReferee(device, job.private is not None, "judge.authoring.profiling.main")) as referee:
        judged = referee.judge(job, progress)
    return structs.replace(judged, result=CompiledBaseline(job, judged.result).added_to_result())
