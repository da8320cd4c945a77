"""Prepares the runs of one problem on one device for the pages, and links the runs that belong together."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low

from judge.contest.site.paths import PagePaths
from judge.results.result import Result
from judge.results.standings import Field, Row


@dataclass(slots=True, eq=False)
class Entry:
    row: Row
    result: Result
    path: str
    board: "Board"
    shares_rank: bool
    points: float | None = None
    """What it earns in the overall standings."""
    original: "Entry | None" = None
    """What it is a copy of, if the site has a page for that."""
    counting: "Entry | None" = None
    """The run of the same entry that counts in place of this one."""
    held_until: str = ""
    """The closing until which its source and logs are held back, if they are."""

    @property
    def replacement(self) -> "Entry | None":
        """The run that counts, if the entry was judged again."""
        return self.counting if self.counting and self.counting.result.rejudged else None

    @property
    def latest(self) -> Result:
        """The result whose verdict holds now."""
        return (self.replacement or self).result


class Board:
    """One problem's comparable results, and the baseline times for them: the medians over their runs."""

    def __init__(self, field: Field, scores: bool, paths: PagePaths) -> None:
        self.field = field
        self.scores = scores
        """Whether its device gives points."""
        self.gives_points = scores and field.is_current
        holders = Counter(row.rank for row in field.ranked)
        self.entries = [
            Entry(row, row.result, paths.new(row.result.id), self, holders[row.rank] > 1) for row in field.rows
        ]
        self.ranked = [entry for entry in self.entries if entry.row.rank]
        self.counting = [entry for entry in self.entries if entry.row.counts]
        self.leaders = [entry for entry in self.ranked if entry.row.rank == 1]
        self.fastest = min(self.leaders, key=lambda entry: entry.result.time_us or 0, default=None)
        results = [entry.result for entry in self.counting or self.entries]
        self.reference_us = _typical(result.reference_us for result in results)
        self.compiled_us = _typical(result.compiled_us for result in results)
        self.floor_us = _typical(result.floor.time_us for result in results if result.floor)

    @property
    def order(self) -> tuple[bool, bool, str, bool]:
        return not self.scores, self.field.kind != "cuda", self.field.device, not self.field.is_current


def link_copies(entries: Sequence[Entry]) -> None:
    originals: dict[tuple[str, str, str | None], Entry] = {}
    for entry in entries:
        result = entry.result
        if entry.row.published:
            for problem in (result.problem, None):
                originals.setdefault((result.author.casefold(), result.entry_hash, problem), entry)
    for entry in entries:
        if copied := entry.row.copy_of:
            key = (copied.author.casefold(), copied.entry_hash)
            entry.original = originals.get((*key, entry.result.problem)) or originals.get((*key, None))


def link_repeated_runs(entries: Sequence[Entry]) -> None:
    """Points each run to the one that counts in its place, which may be on another version or another device."""
    by_entry: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        by_entry[entry.result.problem, entry.result.author.casefold(), entry.result.entry_hash].append(entry)
    for runs in by_entry.values():
        if len(runs) > 1:
            by_result = {id(run.result): run for run in runs}
            rejudged = [run for run in runs if run.result.rejudged and not run.row.instead]
            for run in runs:
                later = (other for other in rejudged if _replaces(other, run))
                run.counting = max(later, key=_weight, default=by_result.get(id(run.row.instead)))


def _replaces(new: Entry, old: Entry) -> bool:
    """Says whether a rejudged run takes over from one on another board. One that still gives points is not replaced."""
    if new.board is old.board or old.board.gives_points or new.result.created_at < old.result.created_at:
        return False
    is_same_device = new.board.field.device == old.board.field.device
    return new.board.field.is_current and (is_same_device or (new.board.scores and not old.board.scores))


def _weight(entry: Entry) -> tuple[bool, str]:
    return entry.board.gives_points, entry.result.created_at


def _typical(times_us: Iterable[float | None]) -> float | None:
    sound = [time_us for time_us in times_us if time_us and 0 < time_us < math.inf]
    return median_low(sound) if sound else None
