"""Judges an entry that has been read, and records nothing. `Session`, contests and batches share it."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace

from msgspec import structs

from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.protocol.jobs import Job, JobOptions, Judged
from judge.results.result import Result
from judge.scheduling.compiled import CompiledBaseline
from judge.scheduling.request import blank_result, checked_device, plain_job
from judge.scheduling.used_files import confirmed, for_used_files, judged_on_the_right_device
from judge.scheduling.warm_referee import JUDGING_ROLE, WarmReferee

_TRITON_PRELOAD = "judge.runner.triton_preload"


@dataclass(frozen=True, kw_only=True)
class Options(JobOptions):
    """Says how to judge one entry."""

    author: str | None = None
    seed: int | None = None
    publish: bool = False
    keep_all_files: bool = False
    """Whether the result stands for all of the entry's files, used or not, so that a stored entry keeps its hash."""
    time_compiled: bool = False
    private: tuple[str, ...] = ()
    """More folders that foreign code must not read."""
    turn: int = 0
    """Of the entries that are ready for the device, those with the lowest turn go first."""


def quiet(text: str) -> None:
    pass


class Examiner:
    def __init__(
        self,
        device: str,
        sandbox: bool = True,
        keep_warm: bool = True,
        preloads_triton: bool = False,
        role: str = JUDGING_ROLE,
    ) -> None:
        """`preloads_triton` makes the start slower, and each Triton entry's turn shorter. `role` is the referee's."""
        self.device = checked_device(device)
        self.sandbox = sandbox
        self._keep_warm = keep_warm
        self.referee = WarmReferee(self.device, sandbox, role, [_TRITON_PRELOAD] if preloads_triton else [])

    def judge(
        self, problem: Problem, entry: Sources, options: Options, progress: Callable[[str], None] = quiet
    ) -> Result:
        """Judges the entry. The result stands for the files that it used: `entry.only(result.entry_files)`."""
        judged = self.examine(problem, entry, options, progress)
        if options.keep_all_files:
            return judged.result
        if not options.publish:
            return for_used_files(judged, entry)
        return confirmed(judged, entry, lambda used: self.examine(problem, used, options, progress))

    def examine(
        self, problem: Problem, entry: Sources, options: Options, progress: Callable[[str], None] = quiet
    ) -> Judged:
        """Judges the entry, and returns the referee's whole report. Its result stands for all of the entry's files."""
        job = self.job(problem, entry, options)
        judged = judged_on_the_right_device(job, lambda each: self.referee.judge(each, progress))
        result = judged.result
        if not result.time_us:
            return judged
        baseline = CompiledBaseline(job, result)
        if options.time_compiled or (options.publish and result.device.kind == "cuda" and not baseline.is_settled):
            progress("Compiling the reference with torch.compile")
            baseline.measure(lambda compiled: self.referee.judge(compiled, quiet).result)
        return structs.replace(judged, result=baseline.added_to_result())

    def job(self, problem: Problem, entry: Sources, options: Options) -> Job:
        """Makes a job with a seed of its own. Unlike the other methods, this may run beside them."""
        blank = blank_result(problem, entry, self.device, options.author, options.seed, self.sandbox)
        return replace(
            plain_job(problem, entry, blank, self.sandbox, options.private),
            seed_is_secret=options.seed is None and options.replay is None,
            full_effort=options.publish,
            keep_warm=self._keep_warm,
            **{field.name: getattr(options, field.name) for field in fields(JobOptions)},
        )

    def retire(self) -> None:
        self.referee.retire()

    def close(self) -> None:
        self.referee.close()
