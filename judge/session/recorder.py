"""Puts a run's result on the leaderboard."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from judge.builder.cache import cache_folder
from judge.copies.search import Alike, CopySearch
from judge.results.result import Result, Verdict
from judge.results.store import Store
from judge.workspace.contest import Contest
from judge.workspace.problem import Problem
from judge.workspace.sources import Sources


class Recorder:
    """Make it before the run. It refuses what would fail afterwards, and reads a large leaderboard meanwhile."""

    def __init__(self, contest: Contest, store: Store, problem: Problem, entry: Sources, publish: bool) -> None:
        store.check_writable(publish)
        self._settings = contest.settings()
        self._store = store
        self._entry = entry
        self._publish = publish
        pool = ThreadPoolExecutor(1)
        self._alike = pool.submit(self._published_alike, problem)
        pool.shutdown(wait=False)

    def record(self, result: Result) -> Result:
        try:
            search, alike = self._alike.result()
            if search and (original := search.original_among(alike, result.author, result.received_at)):
                note = f"It is a copy of {original.entry} by {original.author}, so it takes no rank."
                result = replace(result, copy_of=original, notes=(*result.notes, note))
            # The judge's own trouble says nothing about the entry, so it is never published.
            publish = self._publish and result.verdict is not Verdict.JUDGE_ERROR
            self._store.record([(result, self._entry)], publish, self._settings)
        except OSError as error:
            return replace(result, notes=(*result.notes, f"Recording this result failed: {error}."))
        return result

    def _published_alike(self, problem: Problem) -> tuple[CopySearch | None, list[Alike]]:
        stored = self._store.prepare_tables(self._publish, self._settings)
        rivals = [result for result in stored.published if result.problem == problem.id]
        if not self._publish:
            return None, []
        search = CopySearch(problem, self._entry)
        return search, search.among_results(rivals, self._store, cache_folder())
