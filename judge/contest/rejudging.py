"""Judges the published entries again, after a problem, the toolchain or the GPU has changed."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from judge.builder.toolchain import find_compiler, find_nvcc
from judge.common.errors import UsageError
from judge.contest import scoring_device
from judge.problems.contest import Contest
from judge.problems.problem import Problem, read_problem
from judge.results.hidden_tests import missing_hidden_tests
from judge.results.result import Origin, Result, Verdict
from judge.results.standings import Row, counting_runs
from judge.results.store import Store, StoreError
from judge.scheduling.examiner import Examiner, Options

_NOT_STORED = "it now needs a file or module that its first run did not use, and that was not stored with it"
_MISSING_FILE = re.compile(r"\b(FileNotFoundError|ModuleNotFoundError): ")


@dataclass(frozen=True)
class Rejudged:
    before: Result
    after: Result | None
    """The new result, or None if none was published. `why` then gives the reason."""
    why: str = ""


class Rejudging:
    def __init__(self, contest: Contest, device: str, tell: Callable[[str], None]) -> None:
        self._settings = contest.settings()
        self._device = scoring_device.device_to_use(self._settings, device)
        self._problems = contest.problem_files()
        self._store = Store(contest.leaderboard)
        self._tell = tell
        self._here: Result | None = None
        """A run on this machine, which tells its device and its torch."""
        self.stored = self._store.load()
        self.tables_error = ""
        """Why `run` could not rewrite the tables at its end, if it could not."""

    def run(self, problem: str | None, everything: bool) -> Iterator[Rejudged]:
        """Rejudges the entries. Each result is stored at once, so the same command resumes an interrupted run."""
        entries = [runs for runs in self._runs_by_entry() if problem in (None, runs[0].problem)]
        if not entries:
            return
        if self._settings.gpu:
            scoring_device.require_scoring(self._settings, self._device)
        self._store.check_writable(publish=True)
        try:
            with closing(Examiner(self._device)) as examiner:
                for runs in entries:
                    try:
                        if rejudged := self._rejudge(examiner, runs, everything):
                            yield rejudged
                    except UsageError as error:
                        yield Rejudged(runs[-1], None, str(error))
        finally:
            try:
                self._store.derive_tables(True, self._settings)
            except StoreError as error:
                self.tables_error = f"The tables are out of date, since {error}."

    def _runs_by_entry(self) -> list[list[Result]]:
        runs: dict[tuple[str, str, str], list[Result]] = {}
        for result in sorted(self.stored.published, key=lambda result: result.created_at):
            runs.setdefault((result.problem, result.author.casefold(), result.entry_hash), []).append(result)
        return [runs[key] for key in sorted(runs)]

    def _rejudge(self, examiner: Examiner, runs: Sequence[Result], everything: bool) -> Rejudged | None:
        first, last = min(runs, key=lambda run: run.received_at), runs[-1]
        if last.problem not in self._problems:
            return Rejudged(last, None, "its problem is not in the contest")
        problem = read_problem(last.problem, self._problems[last.problem])
        problem = replace(problem, rank_unconfirmed=self._settings.rank_unconfirmed)
        if why := missing_hidden_tests(problem, self.stored.published):
            return Rejudged(last, None, why)
        if (sources := self._store.sources(first)) is None:
            return Rejudged(last, None, f"its files in {self._store.entry_folder(first, True)} are lost or changed")
        if not everything and self._is_fresh(runs, problem):
            return None
        self._tell(f"Judging {last.entry} by {last.author} for {last.problem}")
        options = Options(author=last.author, publish=True, keep_all_files=True)
        result = examiner.judge(problem, sources, options, self._tell)
        if result.verdict is Verdict.JUDGE_ERROR:
            return Rejudged(last, None, result.message)
        if result.device.kind == "emulated":
            return Rejudged(last, None, "it needs a GPU to be timed")
        if first.entry_files and _misses_a_file(result) and not _misses_a_file(first):
            return Rejudged(last, None, f"{_NOT_STORED}: {result.message.splitlines()[0]}")
        if self._settings.gpu:
            scoring_device.confirm(self._settings, result.device)
        self._here = result
        if not everything and self._is_fresh(runs, problem):
            return None
        origin = first.origin or Origin(first.created_at)
        # An organiser may have cleared the flag on any one of its results.
        copy_of = first.copy_of if all(run.copy_of for run in runs) else None
        result = replace(result, entry=first.entry, origin=origin, copy_of=copy_of, rejudged=True)
        try:
            self._store.keep(result, sources, publish=True)
        except StoreError as error:
            return Rejudged(last, None, f"it got {result.verdict}, which is not published, since {error}")
        return Rejudged(last, result)

    def _is_fresh(self, runs: Sequence[Result], problem: Problem) -> bool:
        version = problem.digest()
        if (here := self._here) is None:
            return False
        on_this_device = [run for run in runs if run.device == here.device]
        if not on_this_device or on_this_device[-1].problem_hash != version:
            return False
        (row,) = counting_runs(Row(run, True) for run in on_this_device if run.problem_hash == version)
        used, compiler, nvcc = row.result.toolchain, find_compiler(), find_nvcc()
        return (
            row.result.rules_hash == problem.rules_digest()
            and (used.judge, used.torch) == (here.toolchain.judge, here.toolchain.torch)
            and used.compiler in (None, compiler and compiler.version)
            and used.nvcc in (None, nvcc and nvcc.version)
        )


def _misses_a_file(result: Result) -> bool:
    """Says whether it failed for lack of a file. On another GPU, an entry may open files that its first run did not."""
    return result.verdict is Verdict.RUNTIME_ERROR and bool(_MISSING_FILE.search(result.message))
