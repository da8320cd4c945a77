"""Tells what has become of an entry since it was published: an organiser may rejudge, clear or disqualify it."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from judge.problems.contest import Contest
from judge.results.copy_note import without_copy_note
from judge.results.result import Result
from judge.results.standings import standings
from judge.results.store import Store
from judge.server.clock import date_text


class Published:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest
        self._store, self._reading = Store(contest.leaderboard), threading.Lock()

    def all(self) -> list[Result]:
        with self._reading:
            return self._store.load().published

    def current(self, author: str, identifiers: Sequence[str]) -> dict[str, Result]:
        """Gives the result that holds now, for each of an author's results that is on the leaderboard."""
        published, name = self.all() if identifiers else [], author.casefold()
        own = [each for each in published if each.author.casefold() == name]
        return {each.id: self._now(each, own, published) for each in own if each.id in identifiers}

    def _now(self, first: Result, own: Sequence[Result], published: Sequence[Result]) -> Result:
        again = [
            run for run in own if run.rejudged and (run.problem, run.entry_hash) == (first.problem, first.entry_hash)
        ]
        result = max([first, *again], key=lambda run: run.created_at)
        if not self._is_a_copy(result, published):
            result = replace(without_copy_note(result), copy_of=None)
        if result.id == first.id:
            return result
        note = f"It was judged again at {date_text(result.created_at)}. Its first verdict was {first.verdict}."
        return replace(result, notes=(*result.notes, note))

    def _is_a_copy(self, result: Result, published: Sequence[Result]) -> bool:
        if not result.copy_of:
            return False
        rivals = [each for each in published if each.problem == result.problem]
        fields = standings(rivals, [], self._contest.settings())
        return any(row.copy_of for field in fields for row in field.rows if row.result is result)
