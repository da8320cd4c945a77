"""Finds the earlier entry that one was copied from."""

import hashlib
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from judge.copies.fingerprint import VERSION, Fingerprint, copied_share, fingerprint
from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.results.result import Original, Result
from judge.results.store import Store


@dataclass(frozen=True)
class Alike:
    """An entry that is similar to the one being checked."""

    received_at: str
    entry: Original
    marks: Fingerprint


class CopySearch:
    def __init__(self, problem: Problem, entry: Sources, starters: Fingerprint = frozenset()) -> None:
        self._hash = entry.digest()
        self._own = fingerprint(entry)
        self._given = fingerprint(problem.sources) | starters

    def share_from(self, entry_hash: str, other: Fingerprint, is_ranked: bool) -> float | None:
        if entry_hash == self._hash:
            return 1.0
        share = copied_share(self._own, other, self._given)
        # Anybody can send a well-known helper first. That must not make copies of all the entries that use it.
        if share and not is_ranked and 2 * len(self._own & other - self._given) < len(self._own - self._given):
            return None
        return share and round(share, 2)

    def among_results(self, rivals: Sequence[Result], store: Store, cache: Path) -> list[Alike]:
        rivals = [result for result in rivals if not result.disqualified]
        by_problem: dict[str, dict[str, Result]] = defaultdict(dict)
        for result in rivals:
            by_problem[result.problem][result.entry_hash] = result
        similar = {
            entry_hash: marks
            for problem, distinct in by_problem.items()
            for entry_hash, marks in _fingerprints(list(distinct.values()), store, cache, problem)
            if self.share_from(entry_hash, marks, is_ranked=True)
        }
        return [
            Alike(each.received_at, _as_original(each, share), marks)
            for each in rivals
            if (marks := similar.get(each.entry_hash)) is not None
            and (share := self.share_from(each.entry_hash, marks, each.ranked))
        ]

    def original_among(self, alike: Sequence[Alike], author: str, received_at: str) -> Original | None:
        """Finds the earliest similar entry by another author, skipping any that this author had sent first."""
        own = [each for each in alike if each.entry.author.casefold() == author.casefold()]
        for other in sorted(alike, key=lambda each: each.received_at):
            if other.received_at < received_at and not any(self._came_first(each, other) for each in own):
                return other.entry
        return None

    def _came_first(self, own: Alike, other: Alike) -> bool:
        is_same = own.entry.entry_hash == other.entry.entry_hash
        return own.received_at <= other.received_at and bool(
            is_same or copied_share(other.marks, own.marks, self._given)
        )


def _as_original(result: Result, share: float) -> Original:
    pull_request = result.origin.pull_request if result.origin else None
    return Original(result.author, result.entry, result.entry_hash, share, pull_request)


def _fingerprint(result: Result, store: Store) -> Fingerprint:
    sources = store.sources(result)
    return fingerprint(sources) if sources else frozenset()


def _fingerprints(
    results: Sequence[Result], store: Store, cache: Path, problem: str
) -> Iterator[tuple[str, Fingerprint]]:
    path = cache / "fingerprints" / f"{VERSION}-{hashlib.sha256(problem.encode()).hexdigest()[:16]}.sqlite"
    try:
        yield from _cached_fingerprints(results, store, path)
    except (OSError, sqlite3.Error) as error:
        # A damaged file goes, so that the next search makes a new one. One that is only locked stays.
        if not isinstance(error, sqlite3.OperationalError):
            with suppress(OSError):
                path.unlink()
        yield from ((each.entry_hash, _fingerprint(each, store)) for each in results)


def _cached_fingerprints(results: Sequence[Result], store: Store, path: Path) -> Iterator[tuple[str, Fingerprint]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("create table if not exists prints (hash text primary key, marks blob)")
        known, new = dict(database.execute("select hash, marks from prints")), []
        for result in results:
            if result.entry_hash in known:
                yield result.entry_hash, frozenset(array("Q", known[result.entry_hash]))
                continue
            if found := _fingerprint(result, store):
                new.append((result.entry_hash, array("Q", found).tobytes()))
            yield result.entry_hash, found
        with database:
            database.executemany("insert or ignore into prints values (?, ?)", new)
