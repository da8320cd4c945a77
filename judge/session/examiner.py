"""Judges an entry that has been read, and records nothing. `Session`, contests and batches share it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from judge.protocol.jobs import Job, Judged, Seat
from judge.results.result import Result
from judge.session.compiled import CompiledBaseline
from judge.session.rehearsals import Rehearsals, may_build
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
    in_bulk: bool = False
    save_failure: str | None = None
    replay: str | None = None
    stock_build: bool = False
    time_compiled: bool = False
    compare_rules: bool = False
    private: tuple[str, ...] = ()
    """More folders that foreign code must not read."""
    failed_builds: dict[str, str] = field(default_factory=dict)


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
        return self.examine(problem, entry, options, progress).result

    def examine(
        self, problem: Problem, entry: Sources, options: Options, progress: Callable[[str], None] = quiet
    ) -> Judged:
        job = self.job(problem, entry, options)
        judged = self._referee.judge(job, progress)
        result = judged.result
        if not result.time_us:
            return judged
        baseline = CompiledBaseline(job, result)
        if options.time_compiled or (options.publish and result.device.kind == "cuda" and not baseline.is_settled):
            progress("Compiling the reference with torch.compile")
            baseline.measure(lambda compiled: self._referee.judge(compiled, quiet).result)
        return replace(judged, result=baseline.added_to_result())

    def job(self, problem: Problem, entry: Sources, options: Options) -> Job:
        """Each has a seed of its own."""
        blank = blank_result(problem, entry, self._device, options.author, options.seed, self._sandbox)
        return replace(
            plain_job(problem, entry, blank, self._sandbox, options.private),
            seed_is_secret=options.seed is None and options.replay is None,
            time_limit_s=options.time_limit,
            save_failure=options.save_failure,
            replay=options.replay,
            stock_build=options.stock_build,
            keep_warm=self._keep_warm,
            quick_timing=self._keep_warm and not (options.publish or options.thorough),
            in_bulk=options.in_bulk,
            compare_rules=options.compare_rules,
            failed_builds=options.failed_builds,
        )

    def rehearsed(
        self, problem: Problem, entry: Sources, options: Options, rehearsals: Rehearsals, seat: Seat
    ) -> Options:
        """Builds the entry. Unlike the other methods, this may run beside them."""
        if not may_build(entry):
            return options
        job = replace(self.job(problem, entry, options), keep_warm=False)
        return replace(options, failed_builds=rehearsals.rehearse(job, seat).failed_builds)

    def warm_up(self) -> None:
        self._referee.warm_up()

    def retire(self) -> None:
        self._referee.retire()

    def close(self) -> None:
        self._referee.close()
