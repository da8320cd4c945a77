"""`Session` and `evaluate`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from typing_extensions import Self, Unpack

from judge.common.errors import UsageError
from judge.common.text import printable
from judge.problems.contest import Contest
from judge.problems.problem import Problem, text_problem
from judge.problems.settings import Mode
from judge.problems.sources import Sources, read_entry, text_entry
from judge.protocol.jobs import PolicyName
from judge.results.result import Result
from judge.results.store import Store
from judge.scheduling.examiner import Examiner, Options, quiet
from judge.scheduling.prebuilder import LazyPrebuilder
from judge.scheduling.queue import DeviceQueue
from judge.scheduling.request import check_options, checked_mode, checked_timing, failure_path, require_sandbox
from judge.session.recorder import Recorder

PathLike = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """The keywords of `evaluate`, which mean what the options of `judge run` do. Only `record` is on by default."""

    mode: Mode | None
    """Replaces the problem's own."""
    author: str | None
    seed: int | None
    time_limit: float | None
    timing: PolicyName
    record: bool
    publish: bool
    save_failure: PathLike | None
    replay: PathLike | None
    stock_build: bool
    time_compiled: bool
    allow_unconfined: bool
    progress: Callable[[str], None] | None
    """Is given a line of text at each stage."""


class Session:
    """Judges entries one after another on one device, and keeps its processes warm in between.

    Several threads may call it. The entries of those that wait for the device are built meanwhile.
    """

    def __init__(self, device: str = "auto", *, sandbox: bool = True) -> None:
        self._examiner = Examiner(device, sandbox, keep_warm=not isinstance(self, SingleRun))
        self._prebuilder = LazyPrebuilder(self._examiner.device, sandbox)
        self._queue = DeviceQueue(self._examiner, self._prebuilder.prebuild)
        self._store: Store | None = None

    def evaluate(self, problem: PathLike, submission: PathLike, **keywords: Unpack[Keywords]) -> Result:
        """Judges one entry. A string with a line break is source text, and not a path.

        Every verdict is returned. Wrong usage raises UsageError, and an invalid problem ProblemError.
        """
        return self.evaluate_all(problem, [submission], **keywords)[0]

    def evaluate_all(
        self, problem: PathLike, submissions: Sequence[PathLike], **keywords: Unpack[Keywords]
    ) -> list[Result]:
        """Judges entries one after another, on the same inputs. If there are several, none is ranked."""
        options, record = _options(keywords), keywords.get("record", True)
        _check_submissions(submissions, options.publish)
        check_options(options.seed, options.time_limit_s, record, options.publish, options.replay is not None)
        if options.publish and not keywords.get("allow_unconfined"):
            require_sandbox("--publish", self._examiner.sandbox)
        contest = Contest.find()
        found = text_problem(str(problem)) if _is_text(problem) else contest.problem(problem)
        found = replace(
            found,
            mode=checked_mode(keywords.get("mode")) or found.mode,
            rank_unconfirmed=contest.settings().rank_unconfirmed,
        )
        entries = [text_entry(str(each)) if _is_text(each) else read_entry(each) for each in submissions]
        progress = keywords.get("progress") or quiet
        if len(entries) == 1:
            return [self._judge(contest, found, entries[0], options, record, progress)]
        # A seed that the caller gave, or a failure file's, serves all of them as it is.
        options = replace(options, seed_is_shared=options.seed is None and options.replay is None)
        results: list[Result] = []
        for number, entry in enumerate(entries, 1):
            own = replace(options, save_failure=options.save_failure and _numbered(options.save_failure, number))
            results.append(result := self._judge(contest, found, entry, own, record, _naming(entry, progress)))
            seed = result.seed if options.seed_is_shared else options.seed
            options = replace(options, seed=seed, time_compiled=options.time_compiled and not result.time_us)
        return results

    def _judge(
        self,
        contest: Contest,
        problem: Problem,
        entry: Sources,
        options: Options,
        record: bool,
        progress: Callable[[str], None],
    ) -> Result:
        with self._queue.turn(problem, entry, options) as options:
            if self._store is None or self._store.folder != contest.leaderboard:
                self._store = Store(contest.leaderboard)
            recorder = Recorder(contest, self._store, problem, entry, options.publish) if record else None
            result = self._examiner.judge(problem, entry, options, progress)
            return recorder.record(result) if recorder else result

    def close(self) -> None:
        """Ends the warm processes. A later `evaluate` starts new ones."""
        self._examiner.close()
        self._prebuilder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _options(keywords: Keywords) -> Options:
    if unknown := keywords.keys() - Keywords.__optional_keys__:
        raise TypeError(f"evaluate() got an unexpected keyword argument {min(unknown)!r}")
    save_failure, replay = keywords.get("save_failure"), keywords.get("replay")
    return Options(
        author=keywords.get("author"),
        seed=keywords.get("seed"),
        time_limit_s=keywords.get("time_limit"),
        timing=checked_timing(keywords.get("timing", "full"), keywords.get("publish", False)),
        publish=keywords.get("publish", False),
        save_failure=None if save_failure is None else failure_path(save_failure),
        replay=None if replay is None else os.path.abspath(os.path.expanduser(replay)),
        stock_build=keywords.get("stock_build", False),
        time_compiled=keywords.get("time_compiled", False),
    )


def _check_submissions(submissions: Sequence[PathLike], publish: bool) -> None:
    if isinstance(submissions, str | os.PathLike) or not submissions:
        raise UsageError("evaluate_all needs a list of one or more entries.")
    if publish and len(submissions) > 1:
        raise UsageError(
            "--publish takes one entry at a time: entries that are compared share their inputs, "
            "and a published result needs inputs that no other entry has seen."
        )


def _numbered(file: str, number: int) -> str:
    path = Path(file)
    return str(path.with_stem(f"{path.stem}-{number}"))


def _naming(entry: Sources, progress: Callable[[str], None]) -> Callable[[str], None]:
    return lambda text: progress(f"{printable(entry.path)}: {text}")


def _is_text(given: PathLike) -> bool:
    return isinstance(given, str) and "\n" in given


class SingleRun(Session):
    """A session for one entry, which spends nothing on being ready for another."""


def evaluate(
    problem: PathLike, submission: PathLike, *, device: str = "auto", sandbox: bool = True, **keywords: Unpack[Keywords]
) -> Result:
    """Judges one entry in a session of its own. See `Session.evaluate`."""
    with SingleRun(device, sandbox=sandbox) as session:
        return session.evaluate(problem, submission, **keywords)
