"""`Session` and `evaluate`."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Self

from judge.results.result import Result, Verdict
from judge.results.store import Store
from judge.session.compiled import CompiledBaseline
from judge.session.request import (
    blank_result,
    check_options,
    checked_device,
    checked_isolation,
    failure_path,
    plain_job,
)
from judge.session.warm_referee import WarmReferee
from judge.workspace.contest import Contest
from judge.workspace.sources import read_entry

PathLike = str | os.PathLike[str]


class Session:
    """Judges entries one after another on one device, and keeps its processes warm in between."""

    def __init__(self, device: str = "auto", *, sandbox: bool = True) -> None:
        self._device = checked_device(device)
        self._sandbox = sandbox
        self._turn = threading.Lock()
        self._referee = WarmReferee(self._device, sandbox)

    def evaluate(
        self,
        problem: PathLike,
        submission: PathLike,
        *,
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

        Every verdict is returned. Wrong usage raises UsageError, and an invalid problem ProblemError.
        """
        check_options(seed, time_limit, record, publish, replay is not None)
        isolation = checked_isolation(self._sandbox, publish, allow_unconfined)
        contest = Contest.find()
        found, entry, store = contest.problem(problem), read_entry(submission), Store(contest.leaderboard)
        if record:
            store.check_writable(publish)
        keep_warm = not isinstance(self, SingleRun)
        job = replace(
            plain_job(found, entry, blank_result(found, entry, self._device, author, seed, isolation), self._sandbox),
            seed_is_secret=seed is None and replay is None,
            time_limit_s=time_limit,
            save_failure=None if save_failure is None else failure_path(save_failure),
            replay=None if replay is None else os.path.abspath(os.path.expanduser(replay)),
            stock_build=stock_build,
            keep_warm=keep_warm,
            quick_timing=keep_warm and not publish,
        )
        progress = progress or _ignore
        with self._turn:
            result = self._referee.judge(job, progress, _import_tables if record else _ignore).result
            if result.time_us:
                baseline = CompiledBaseline(job, result)
                if time_compiled or (publish and result.device.kind == "cuda" and not baseline.is_settled):
                    progress("Compiling the reference with torch.compile")
                    baseline.measure(lambda compiled: self._referee.judge(compiled, _ignore).result)
                result = baseline.added_to_result()
        if record:
            try:
                # The judge's own trouble says nothing about the entry, so it is never published.
                store.record(result, entry, publish and result.verdict is not Verdict.JUDGE_ERROR)
            except OSError as error:
                return replace(result, notes=(*result.notes, f"Recording this result failed: {error}."))
        return result

    def close(self) -> None:
        """Ends the warm processes. A later `evaluate` starts new ones."""
        self._referee.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class SingleRun(Session):
    """A session for one entry, which spends nothing on being ready for another."""


def _ignore(*told: object) -> None:
    pass


def _import_tables() -> None:
    # pandas can take longer than the server's import of torch, and is needed only at the end.
    threading.Thread(target=import_module, args=["judge.results.table"]).start()


def evaluate(
    problem: PathLike,
    submission: PathLike,
    *,
    device: str = "auto",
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
