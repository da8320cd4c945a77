"""`Session` and `evaluate`."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

from judge.builder.cache import cache_folder
from judge.results.result import Result
from judge.results.store import Store
from judge.session.examiner import Examiner, Options, quiet
from judge.session.recorder import Recorder
from judge.session.request import check_options, checked_mode, failure_path, require_sandbox
from judge.session.turns import Turns
from judge.workspace.contest import Contest
from judge.workspace.problem import text_problem
from judge.workspace.settings import Mode
from judge.workspace.sources import read_entry, text_sources

PathLike = str | os.PathLike[str]


class Session:
    """Judges entries one after another on one device, and keeps its processes warm in between.

    Several threads may call it. The entries of those that wait for the device are built meanwhile.
    """

    def __init__(self, device: str = "auto", *, sandbox: bool = True) -> None:
        self._examiner = Examiner(device, sandbox, keep_warm=not isinstance(self, SingleRun))
        self._sandbox = sandbox
        self._turns = Turns(device, sandbox)
        self._store: Store | None = None

    def evaluate(
        self,
        problem: PathLike,
        submission: PathLike,
        *,
        mode: Mode | None = None,
        author: str | None = None,
        seed: int | None = None,
        time_limit: float | None = None,
        record: bool = True,
        publish: bool = False,
        save_failure: PathLike | None = None,
        replay: PathLike | None = None,
        stock_build: bool = False,
        time_compiled: bool = False,
        allow_unconfined: bool = False,
        progress: Callable[[str], None] | None = None,
    ) -> Result:
        """The arguments mean what the options of `judge run` do. `progress` hears of each stage.

        A string with a line break is source text, and not a path. `mode` replaces the problem's own.

        Every verdict is returned. Wrong usage raises UsageError, and an invalid problem ProblemError.
        """
        check_options(seed, time_limit, record, publish, replay is not None)
        if publish and not allow_unconfined:
            require_sandbox("--publish", self._sandbox)
        contest = Contest.find()
        found = text_problem(str(problem)) if _is_text(problem) else contest.problem(problem)
        found = replace(found, mode=checked_mode(mode) or found.mode)
        entry = text_sources(str(submission), "entry.py") if _is_text(submission) else read_entry(submission)
        options = Options(
            author=author,
            seed=seed,
            time_limit=time_limit,
            publish=publish,
            save_failure=None if save_failure is None else failure_path(save_failure),
            replay=None if replay is None else os.path.abspath(os.path.expanduser(replay)),
            stock_build=stock_build,
            time_compiled=time_compiled,
        )
        with self._turns.take(options, partial(self._examiner.rehearsed, found, entry, options)) as options:
            if self._store is None or self._store.folder != contest.leaderboard:
                self._store = Store(contest.leaderboard, cache_folder())
            recorder = Recorder(contest, self._store, found, entry, publish) if record else None
            result = self._examiner.judge(found, entry, options, progress or quiet)
            return recorder.record(result) if recorder else result

    def close(self) -> None:
        """Ends the warm processes. A later `evaluate` starts new ones."""
        self._examiner.close()
        self._turns.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _is_text(given: PathLike) -> bool:
    return isinstance(given, str) and "\n" in given


class SingleRun(Session):
    """A session for one entry, which spends nothing on being ready for another."""


def evaluate(
    problem: PathLike,
    submission: PathLike,
    *,
    device: str = "auto",
    mode: Mode | None = None,
    author: str | None = None,
    seed: int | None = None,
    time_limit: float | None = None,
    record: bool = True,
    publish: bool = False,
    save_failure: PathLike | None = None,
    replay: PathLike | None = None,
    stock_build: bool = False,
    time_compiled: bool = False,
    sandbox: bool = True,
    allow_unconfined: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Judges one entry in a session of its own. See `Session.evaluate`."""
    with SingleRun(device, sandbox=sandbox) as session:
        return session.evaluate(
            problem,
            submission,
            mode=mode,
            author=author,
            seed=seed,
            time_limit=time_limit,
            record=record,
            publish=publish,
            save_failure=save_failure,
            replay=replay,
            stock_build=stock_build,
            time_compiled=time_compiled,
            allow_unconfined=allow_unconfined,
            progress=progress,
        )
