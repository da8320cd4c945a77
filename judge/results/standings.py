"""Ranks the results on each problem."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal

from judge.problems.contest_settings import ContestSettings, Terms
from judge.results.ordering import natural_key
from judge.results.result import Original, Result

Age = Literal["earlier", "current", "later"]
# How far a time may move from run to run, to either side: a share, and µs. An interval covers only its own run.
_RUN_TO_RUN = {"cuda": (0.01, 0.075), "cpu": (0.1, 0.0)}
# Only this share above the time counts, or one noisy entry would share its rank with far slower ones.
_WIDEST = {"cuda": 0.1, "cpu": 0.3}
_by_date = attrgetter("result.received_at", "result.id")


@dataclass(slots=True)
class Row:
    result: Result
    published: bool
    counts: bool = False
    """Whether it is ranked, or would be but for a better entry of its author's."""
    rank: int | None = None
    why_unranked: str = ""
    took_a_place: bool = False
    """Whether it has been its author's ranked entry, now or earlier."""
    instead: Result | None = None
    """The run of the same entry that counts in place of this one, on this version and device."""
    is_cleared: bool = False
    """Whether it is flagged as a copy, and an organiser has removed that flag from another run of the entry."""
    is_trial: bool = False

    @property
    def copy_of(self) -> Original | None:
        return None if self.is_cleared else self.result.copy_of


@dataclass(frozen=True)
class Field:
    """The results that can be compared: those of one version of a problem, on one model of device."""

    problem: str
    device: str
    version: str
    age: Age
    """Its age relative to the current version, which is the one that gives the problem's points on this device."""
    rows: list[Row]
    """The ranked ones in order, and then the others by date."""

    @property
    def is_current(self) -> bool:
        return self.age == "current"

    @property
    def kind(self) -> str:
        return self.rows[0].result.device.kind

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank]


def standings(
    published: Iterable[Result], local: Iterable[Result], settings: ContestSettings, trials: Iterable[Result] = ()
) -> list[Field]:
    """Ranks the published and the local results together. A server's private `trials` are listed without a rank."""
    by_problem: dict[str, list[Row]] = defaultdict(list)
    for results, is_published in ((published, True), (local, False)):
        for result in results:
            by_problem[result.problem].append(Row(result, is_published))
    for result in trials:
        by_problem[result.problem].append(Row(result, published=False, is_trial=True))
    problems = sorted(by_problem, key=natural_key)
    return [field for problem in problems for field in _fields(problem, by_problem[problem], settings.terms(problem))]


def _fields(problem: str, rows: list[Row], terms: Terms) -> list[Field]:
    # A published run counts for its entry even when a local trial came first.
    rows.sort(key=lambda row: (not row.published, row.result.created_at, row.result.id))
    _mark_cleared_copies(rows)
    _clear_copies_of_the_disqualified(rows)
    by_device: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_device[row.result.device.name][row.result.problem_hash].append(row)
    fields = []
    for device, versions in by_device.items():
        ranked = {version: _ranked(group, terms) for version, group in versions.items()}
        ages = _ages(ranked, terms)
        fields += [Field(problem, device, version, ages[version], ranked[version]) for version in versions]
    return sorted(fields, key=lambda field: (field.device, not field.is_current, field.version))


def is_clearly_faster(result: Result, other: Result) -> bool:
    """Says whether `result` beats `other` by more than chance. `other`'s interval is unused: noise must not help it."""
    return _range_us(result)[1] < _range_us(other)[0]


def tie_text(kind: str) -> str:
    """Explains shared ranks on this kind of device."""
    share, fixed = _RUN_TO_RUN.get(kind, _RUN_TO_RUN["cuda"])
    gap = f"{2 * share:.0%}" + (f" plus {2 * fixed:g} µs" if fixed else "")
    return (
        f"Times that differ by less than about {gap} share a rank, marked =, because two runs of the same code can "
        "differ that much. A noisy time needs a larger lead. An author's new entry must be faster by as much to "
        "replace their ranked one."
    )


def counting_runs(rows: Iterable[Row]) -> list[Row]:
    """Picks the run that counts for each entry: the first ranked one, or the last rejudged. `rows` are in order."""
    return list(_counting_by_entry(rows).values())


def _counting_by_entry(rows: Iterable[Row]) -> dict[tuple[str, str], Row]:
    counting: dict[tuple[str, str], Row] = {}
    for row in rows:
        key = _entry_key(row)
        known = counting.get(key)
        if known is None or row.result.rejudged or _is_first_ranked_run(row.result, known.result):
            counting[key] = row
    return counting


def _mark_cleared_copies(rows: Sequence[Row]) -> None:
    """Clears an entry that was judged again, if any of its results lacks the flag. The new ones only inherit it."""
    rejudged = {_entry_key(row) for row in rows if row.result.rejudged}
    runs: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows if rejudged else ():
        if row.published and (key := _entry_key(row)) in rejudged:
            runs[key].append(row)
    for group in runs.values():
        if not all(row.result.copy_of for row in group):
            for row in group:
                row.is_cleared = row.result.copy_of is not None


def _clear_copies_of_the_disqualified(rows: Sequence[Row]) -> None:
    """Clears an entry whose original is disqualified, since that may be the copy that was sent first."""
    disqualified = {_entry_key(row) for row in rows if row.result.disqualified}
    for row in rows if disqualified else ():
        if (original := row.result.copy_of) and (original.author.casefold(), original.entry_hash) in disqualified:
            row.is_cleared = True


def _is_first_ranked_run(result: Result, known: Result) -> bool:
    # Local runs are met last, and one from before the entry was judged again has been replaced.
    is_replaced = known.rejudged and result.created_at < known.created_at
    return result.ranked and not known.ranked and not is_replaced


def _ages(versions: dict[str, list[Row]], terms: Terms) -> dict[str, Age]:
    """Tells which version of a problem is current, and which of the others were first seen before it and after it."""
    if len(versions) == 1:
        return dict.fromkeys(versions, "current")
    current = _current_version(versions, terms)
    first_seen = {version: min(row.result.created_at for row in rows) for version, rows in versions.items()}
    return {
        version: "current" if version == current else "later" if seen > first_seen[current] else "earlier"
        for version, seen in first_seen.items()
    }


def _current_version(versions: dict[str, list[Row]], terms: Terms) -> str:
    """Gives the version of the newest entry that can take a rank, or the one on which all were since rejudged."""
    # Published results come last, so that they overrule local ones.
    rows = sorted(
        (row for group in versions.values() for row in group),
        key=lambda row: (row.published, row.result.created_at, row.result.id),
    )
    deciding = (row.result for row in rows if row.result.rejudged or not _why_it_cannot_count(row, terms))
    current = None
    for (version, rejudged), _ in groupby(deciding, lambda result: (result.problem_hash, result.rejudged)):
        if current is None or not rejudged or _has_every_entry(versions[version], of=versions[current]):
            current = version
    return rows[-1].result.problem_hash if current is None else current


def _has_every_entry(rows: list[Row], of: list[Row]) -> bool:
    """Says whether each published entry that counts in `of` has a published result among `rows`."""
    judged = {_entry_key(row) for row in rows if row.published}
    return all(_entry_key(row) in judged for row in of if row.published and row.counts)


def _entry_key(row: Row) -> tuple[str, str]:
    return row.result.author.casefold(), row.result.entry_hash


def _range_us(result: Result) -> tuple[float, float]:
    """Gives the fastest and the slowest time that an entry may really have. Only the slowest uses its interval."""
    time, kind = result.time_us or 0.0, result.device.kind
    share, fixed = _RUN_TO_RUN[kind]
    spread = share * time + fixed
    _, high = result.time_interval_us or (time, time)
    if high <= time + spread:
        return time - spread, time + spread
    return time - spread, max(min(high, time + _WIDEST[kind] * time), time + spread)


def _ranked(rows: Sequence[Row], terms: Terms) -> list[Row]:
    for row in rows:
        row.why_unranked = _why_it_cannot_count(row, terms)
    in_time = rows
    if terms.opens or terms.closes:
        # A run outside the contest's times must not count in place of one inside them.
        in_time = [row for row in rows if not (row.published and terms.why_out_of_time(row.result.received_at))]
    counting = _counting_by_entry(in_time)
    contenders = sorted([row for row in counting.values() if not row.why_unranked], key=_by_date)
    for row in rows if len(counting) < len(rows) else ():
        if (other := counting.get(_entry_key(row), row)) is not row:
            row.instead = other.result
            row.why_unranked = row.why_unranked or _why_replaced(other.result)
    best: dict[str, Row] = {}
    for row in contenders:
        row.counts = True
        # A lucky run of the same code, sent again under another hash, is not clearly faster.
        holder = best.get(author := row.result.author.casefold())
        if holder is None or is_clearly_faster(row.result, holder.result):
            best.pop(author, None)  # So that they stay in the order of their dates.
            best[author], row.took_a_place = row, True
    ranked = _with_shared_ranks(list(best.values()))
    for row in contenders:
        if not row.rank:
            is_slower = (row.result.time_us or 0) > (best[row.result.author.casefold()].result.time_us or 0)
            row.why_unranked = "not the author's best" if is_slower else "too close to the author's ranked time"
    return ranked + sorted((row for row in rows if not row.rank), key=_by_date)


def _why_replaced(counting: Result) -> str:
    return f"judged again, with the verdict {counting.verdict}" if counting.rejudged else "another run of it counts"


def _why_it_cannot_count(row: Row, terms: Terms) -> str:
    result = row.result
    if result.disqualified:
        return f"disqualified: {result.disqualified}"
    if not result.accepted:
        return result.verdict.value
    if row.is_trial:
        return "a private trial"
    if (original := result.copy_of) and not row.is_cleared:
        return f"a copy of {original.entry} by {original.author}"
    if row.published and (terms.opens or terms.closes) and (why := terms.why_out_of_time(result.received_at)):
        return why
    return "" if result.ranked else "emulated" if result.device.kind == "emulated" else "see its notes"


def _with_shared_ranks(by_date: Sequence[Row]) -> list[Row]:
    """Ranks by time. An entry shares the rank before it, unless one that holds that rank is clearly faster."""
    rank, surest_us = 0, -math.inf
    for place, row in enumerate(sorted(by_date, key=attrgetter("result.time_us")), 1):
        at_best_us, at_worst_us = _range_us(row.result)
        if surest_us < at_best_us:
            rank, surest_us = place, at_worst_us
        elif at_worst_us < surest_us:
            surest_us = at_worst_us
        row.rank, row.why_unranked = rank, ""
    return sorted(by_date, key=attrgetter("rank"))
