"""Finds the earlier entry that one was copied from."""

import hashlib
import sqlite3
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from judge.copies.fingerprint import VERSION, Fingerprint, copied_share, fingerprint
from judge.results.result import Original, Result
from judge.results.store import Store
from judge.workspace.problem import Problem
from judge.workspace.sources import Sources


@dataclass(frozen=True)
class Dated:
    """An entry that is like the one in question."""

    received_at: str
    entry: Original


def original_among(alike: Iterable[Dated], author: str, received_at: str) -> Original | None:
    """None if the author had it first: a copy must not take the place of the entry's own earlier version."""
    first = min(alike, key=lambda other: (other.received_at, _is_by(other, author) is False), default=None)
    return first.entry if first and first.received_at < received_at and not _is_by(first, author) else None


def _is_by(other: Dated, author: str) -> bool:
    return other.entry.author.casefold() == author.casefold()


class CopySearch:
    def __init__(self, problem: Problem, entry: Sources) -> None:
        self._problem = problem.id
        self._hash = entry.digest()
        self._own = fingerprint(entry)
        self._given = fingerprint(problem.sources)

    def share_from(self, other: Sources) -> float | None:
        return self._share(other.digest(), fingerprint(other))

    def among_results(self, published: Sequence[Result], store: Store, cache: Path) -> list[Dated]:
        rivals = [result for result in published if result.problem == self._problem]
        distinct = list({result.entry_hash: result for result in rivals}.values())
        try:
            prints = _cached_fingerprints(distinct, store, cache, self._problem)
            shares = {entry_hash: self._share(entry_hash, other) for entry_hash, other in prints}
        except (OSError, sqlite3.Error):
            shares = {each.entry_hash: self._share(each.entry_hash, _fingerprint(each, store)) for each in distinct}
        return [
            Dated(each.received_at, Original(each.author, each.entry, each.entry_hash, share, _pull_request(each)))
            for each in rivals
            if (share := shares[each.entry_hash])
        ]

    def _share(self, entry_hash: str, other: Fingerprint) -> float | None:
        share = 1.0 if entry_hash == self._hash else copied_share(self._own, other, self._given)
        return share and round(share, 2)


def _pull_request(result: Result) -> int | None:
    return result.origin.pull_request if result.origin else None


def _fingerprint(result: Result, store: Store) -> Fingerprint:
    sources = store.sources(result)
    return fingerprint(sources) if sources else frozenset()


def _cached_fingerprints(
    results: Sequence[Result], store: Store, cache: Path, problem: str
) -> Iterator[tuple[str, Fingerprint]]:
    if not results:
        return
    path = cache / "fingerprints" / f"{VERSION}-{hashlib.sha256(problem.encode()).hexdigest()[:16]}.sqlite"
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
