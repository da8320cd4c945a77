"""`Session` and `evaluate`."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypedDict

from typing_extensions import Self, Unpack

from judge.problems.contest import Contest
from judge.problems.problem import text_problem
from judge.problems.settings import Mode
from judge.problems.sources import read_entry, text_entry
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
        options, record = _options(keywords), keywords.get("record", True)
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
        entry = text_entry(str(submission)) if _is_text(submission) else read_entry(submission)
        with self._queue.turn(found, entry, options) as options:
            if self._store is None or self._store.folder != contest.leaderboard:
                self._store = Store(contest.leaderboard)
            recorder = Recorder(contest, self._store, found, entry, options.publish) if record else None
            result = self._examiner.judge(found, entry, options, keywords.get("progress") or quiet)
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
