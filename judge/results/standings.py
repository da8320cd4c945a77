"""The ranks on each problem."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from judge.results.result import Result
from judge.workspace.contest_settings import ContestSettings

# How far a time may move from run to run, to either side: a share, and µs. An interval covers only its own run.
_RUN_TO_RUN = {"cuda": (0.01, 0.05), "cpu": (0.1, 0.0)}
# An entry can widen its own interval at will, so only this share to either side counts.
_WIDEST = {"cuda": 0.1, "cpu": 0.3}


@dataclass(slots=True)
class Row:
    result: Result
    published: bool
    counts: bool = False
    """Whether it is ranked, or would be but for a better entry of its author's."""
    rank: int | None = None
    why_unranked: str = ""


@dataclass(frozen=True)
class Field:
    """The results that can be compared: those of one version of a problem, on one model of device."""

    problem: str
    device: str
    version: str
    is_current: bool
    """Whether the problem's newest result on this device has this version. Published ones go first."""
    rows: list[Row]
    """The ranked ones in order, and then the others by date."""

    @property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.rank]


def standings(published: Iterable[Result], local: Iterable[Result], settings: ContestSettings) -> list[Field]:
    rows = [Row(result, True) for result in published] + [Row(result, False) for result in local]
    # A published run speaks for its entry even when a local trial came first.
    rows.sort(key=lambda row: (not row.published, row.result.created_at, row.result.id))
    grouped: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    newest: dict[tuple[str, str], Row] = {}
    for row in rows:
        result = row.result
        grouped[result.problem, result.device.name, result.problem_hash].append(row)
        if row.published >= newest.get((result.problem, result.device.name), row).published:
            newest[result.problem, result.device.name] = row
    fields = [
        Field(*key, key[2] == newest[key[:2]].result.problem_hash, _ranked(group, settings))
        for key, group in grouped.items()
    ]
    return sorted(fields, key=lambda field: (field.problem, field.device, not field.is_current, field.version))


def is_clearly_faster(result: Result, other: Result) -> bool:
    return _bounds(result)[1] < _bounds(other)[0]


def speaking_runs(rows: Iterable[Row]) -> list[Row]:
    """For each author's entry, its first ranked run, or the last that judged it again. `rows` are in order."""
    speaking: dict[tuple[str, str], Row] = {}
    for row in rows:
        key = (row.result.author.casefold(), row.result.entry_hash)
        known = speaking.get(key)
        if known is None or row.result.rejudged or (row.result.ranked and not known.result.ranked):
            speaking[key] = row
    return list(speaking.values())


def _bounds(result: Result) -> tuple[float, float]:
    time, (share, fixed) = result.time_us or 0.0, _RUN_TO_RUN[result.device.kind]
    low, high = result.time_interval_us or (time, time)
    widest = _WIDEST[result.device.kind] * time
    low, high = max(low, time - widest), min(high, time + widest)
    return min(low, time - share * time - fixed), max(high, time + share * time + fixed)


def _by_date(row: Row) -> tuple[str, str]:
    return row.result.received_at, row.result.id


def _ranked(rows: Sequence[Row], settings: ContestSettings) -> list[Row]:
    for row in rows:
        row.why_unranked = _why_it_cannot_count(row, settings)
    # A run outside the contest's times must not speak for one inside them.
    in_time = (row for row in rows if not (row.published and settings.why_out_of_time(row.result.received_at)))
    contenders = sorted((row for row in speaking_runs(in_time) if not row.why_unranked), key=_by_date)
    for row in rows:
        row.why_unranked = row.why_unranked or "another run of it counts"
    best: dict[str, Row] = {}
    for row in contenders:
        row.counts, row.why_unranked = True, "not the author's best"
        # A lucky run of the same code, sent again under another hash, is not clearly faster.
        holder = best.get(row.result.author.casefold())
        if holder is None or is_clearly_faster(row.result, holder.result):
            best[row.result.author.casefold()] = row
    ranked = _with_shared_ranks(best.values())
    return ranked + sorted((row for row in rows if not row.rank), key=_by_date)


def _why_it_cannot_count(row: Row, settings: ContestSettings) -> str:
    result = row.result
    if not result.accepted:
        return result.verdict.value
    if result.copy_of:
        return f"a copy of {result.copy_of.entry} by {result.copy_of.author}"
    if row.published and (why := settings.why_out_of_time(result.received_at)):
        return why
    return "" if result.ranked else "emulated" if result.device.kind == "emulated" else "see its notes"


def _with_shared_ranks(rows: Iterable[Row]) -> list[Row]:
    """A rank is shared with its fastest entry. Overlaps do not chain, or a crowded field would be one tie."""
    ordered = sorted(rows, key=lambda row: row.result.time_us or 0)
    leader = None
    for place, row in enumerate(ordered, 1):
        if leader is None or is_clearly_faster(leader.result, row.result):
            leader, row.rank = row, place
        row.rank, row.why_unranked = leader.rank, ""
    return sorted(ordered, key=lambda row: (row.rank, _by_date(row)))
