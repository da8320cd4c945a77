"""Judges an entry that has been read, and records nothing. `Session`, contests and batches share it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from judge.results.result import Result
from judge.session.compiled import CompiledBaseline
from judge.session.request import blank_result, checked_device, plain_job
from judge.session.warm_referee import WarmReferee
from judge.workspace.problem import Problem
from judge.workspace.sources import Sources


@dataclass(frozen=True, kw_only=True)
class Options:
    author: str | None = None
    seed: int | None = None
    time_limit: float | None = None
    publish: bool = False
    thorough: bool = False
    """Whether it is timed as long as a published run is."""
    save_failure: str | None = None
    replay: str | None = None
    stock_build: bool = False
    time_compiled: bool = False


def quiet(text: str) -> None:
    pass


class Examiner:
    def __init__(self, device: str, sandbox: bool = True, keep_warm: bool = True) -> None:
        self._device = checked_device(device)
        self._sandbox = sandbox
        self._keep_warm = keep_warm
        self._referee = WarmReferee(self._device, sandbox)

    def judge(
        self, problem: Problem, entry: Sources, options: Options, progress: Callable[[str], None] = quiet
    ) -> Result:
        blank = blank_result(problem, entry, self._device, options.author, options.seed, self._sandbox)
        job = replace(
            plain_job(problem, entry, blank, self._sandbox),
            seed_is_secret=options.seed is None and options.replay is None,
            time_limit_s=options.time_limit,
            save_failure=options.save_failure,
            replay=options.replay,
            stock_build=options.stock_build,
            keep_warm=self._keep_warm,
            quick_timing=self._keep_warm and not (options.publish or options.thorough),
        )
        result = self._referee.judge(job, progress).result
        if not result.time_us:
            return result
        baseline = CompiledBaseline(job, result)
        if options.time_compiled or (options.publish and result.device.kind == "cuda" and not baseline.is_settled):
            progress("Compiling the reference with torch.compile")
            baseline.measure(lambda compiled: self._referee.judge(compiled, quiet).result)
        return baseline.added_to_result()

    def close(self) -> None:
        self._referee.close()
