"""Puts a run's result on the leaderboard."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from judge.builder.cache import cache_folder
from judge.common.text import printable, time_text
from judge.copies.search import Alike, CopySearch
from judge.problems.contest import Contest
from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.results.copy_note import flagged_as_copy
from judge.results.hidden_tests import missing_hidden_tests
from judge.results.result import Result, Verdict
from judge.results.store import Store, StoreError


class Recorder:
    """Records one run. Made before it, it refuses what would fail afterwards, and reads the leaderboard meanwhile."""

    def __init__(
        self,
        contest: Contest,
        store: Store,
        problem: Problem,
        entry: Sources,
        publish: bool,
        waiting: Callable[[CopySearch], Iterable[Alike]] = lambda search: (),
    ) -> None:
        """`waiting` finds the similar entries that came earlier, and have no result yet."""
        store.check_writable(publish)
        self._settings = contest.settings()
        self._store = store
        self._problem = problem
        self._entry = entry
        self._publish = publish
        self._waiting = waiting
        pool = ThreadPoolExecutor(1)
        self._alike = pool.submit(self._published_alike, entry)
        pool.shutdown(wait=False)

    def record(self, result: Result) -> Result:
        """Stores the result and returns it. One that was to be published, and is not, becomes a `judge_error`."""
        used = self._entry.only(result.entry_files)
        # The judge's own failure says nothing about the entry, so it is never published.
        publish = self._publish and result.verdict is not Verdict.JUDGE_ERROR
        try:
            search, alike = self._alike.result()
            if search and used != self._entry:
                search, alike = self._published_alike(used)
            if search and (original := search.original_among(alike, result.author, result.received_at)):
                result = flagged_as_copy(result, original)
            self._store.record([(result, used)], publish, self._settings)
        except (OSError, StoreError) as error:
            if publish:
                return _not_published(result, printable(str(error)))
            return replace(result, notes=(*result.notes, f"Recording this result failed: {error}."))
        return result

    def _published_alike(self, entry: Sources) -> tuple[CopySearch | None, list[Alike]]:
        stored = self._store.prepare_tables(self._publish, self._settings)
        rivals = [result for result in stored.published if result.problem == self._problem.id]
        if not self._publish:
            return None, []
        if why := missing_hidden_tests(self._problem, rivals):
            raise StoreError(why)
        search = CopySearch(self._problem, entry)
        return search, [*search.among_results(rivals, self._store, cache_folder()), *self._waiting(search)]


def _not_published(result: Result, cause: str) -> Result:
    time = f" in {time_text(result.time_us)}, with a speedup of {result.speedup:.3g}x" if result.time_us else ""
    return replace(
        result,
        verdict=Verdict.JUDGE_ERROR,
        message=f"Nothing was published, since {cause}.\nThe verdict was {result.verdict}{time}: {result.message}",
        ranked=False,
        time_us=None,
        time_interval_us=None,
        reference_us=None,
        reference_interval_us=None,
        speedup=None,
        compiled_us=None,
        throughput=None,
        floor=None,
        own_share=None,
        measurement=None,
        workloads=(),
        worst_error=None,
    )
