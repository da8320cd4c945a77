"""Judges a session's entries on this machine, and records them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from judge.problems.contest import Contest
from judge.problems.problem import Problem, text_problem
from judge.problems.sources import Sources
from judge.results.result import Result
from judge.results.store import Store
from judge.scheduling.examiner import Examiner, Options
from judge.scheduling.prebuilder import LazyPrebuilder
from judge.scheduling.queue import DeviceQueue
from judge.scheduling.request import check_options, checked_mode, checked_timing, failure_path, require_sandbox
from judge.session.keywords import Keywords, PathLike, entries_of, is_text, progress_of
from judge.session.recorder import Recorder


class LocalJudge:
    def __init__(self, device: str, sandbox: bool, keep_warm: bool) -> None:
        self.examiner = Examiner(device, sandbox, keep_warm)
        self._prebuilder = LazyPrebuilder(self.examiner.device, sandbox)
        self._queue = DeviceQueue(self.examiner, self._prebuilder.prebuild)
        self._store: Store | None = None

    def evaluate_all(self, problem: PathLike, submissions: Sequence[PathLike], keywords: Keywords) -> list[Result]:
        options, record = _options(keywords), keywords.get("record", True)
        check_options(options.seed, options.time_limit_s, record, options.publish, options.replay is not None)
        if options.publish and not keywords.get("allow_unconfined"):
            require_sandbox("--publish", self.examiner.sandbox)
        contest = Contest.find()
        found = text_problem(str(problem)) if is_text(problem) else contest.problem(problem)
        found = replace(
            found,
            mode=checked_mode(keywords.get("mode")) or found.mode,
            rank_unconfirmed=contest.settings().rank_unconfirmed,
        )
        entries = entries_of(submissions)
        if len(entries) == 1:
            return [self._judge(contest, found, entries[0], options, record, progress_of(entries[0], keywords, False))]
        # A seed that the caller gave, or a failure file's, serves all of them as it is.
        options = replace(options, seed_is_shared=options.seed is None and options.replay is None)
        results: list[Result] = []
        for number, entry in enumerate(entries, 1):
            own = replace(options, save_failure=options.save_failure and _numbered(options.save_failure, number))
            results.append(
                result := self._judge(contest, found, entry, own, record, progress_of(entry, keywords, True))
            )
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
            result = self.examiner.judge(problem, entry, options, progress)
            return recorder.record(result) if recorder else result

    def close(self) -> None:
        self.examiner.close()
        self._prebuilder.close()


def _options(keywords: Keywords) -> Options:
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


def _numbered(file: str, number: int) -> str:
    path = Path(file)
    return str(path.with_stem(f"{path.stem}-{number}"))
