"""Lays out bars for entries, the reference, torch.compile and the floor, in percent of the chart's width."""

from dataclasses import dataclass
from typing import Literal

from judge.contest.site.boards import Board, Entry
from judge.contest.site.wording import clipped, figure

MAX_ENTRIES = 6
_MAX_RANGE = 4
"""Bars are cut at this multiple of the top entry or baseline, so that a slow one cannot shrink the rest."""
Kind = Literal["entry", "other", "baseline", "floor"]
_Item = tuple[str, str, Kind, float, str]
"""A bar's label, detail, kind, time and author."""


@dataclass(frozen=True)
class Bar:
    label: str
    detail: str
    kind: Kind
    time_us: float
    length: float
    is_cut: bool
    author: str = ""
    """Whose entry it is, if it names one."""


def described(bars: list[Bar]) -> str:
    """Puts a chart into words, for a screen reader."""
    names = (f"{clipped(bar.label)} {clipped(bar.detail)}".rstrip() for bar in bars)
    return "".join(f"{name}: {figure(bar.time_us)} µs. " for name, bar in zip(names, bars, strict=True))


def board_bars(board: Board) -> list[Bar]:
    """Gives bars for the top ranks, then for other entries if there is space, and for the median if there are many."""
    # An entry that is too close to its author's ranked one may be below the best time, and would seem to lead.
    best_us = _time_us(board.fastest) if board.fastest else 0
    counting = (entry for entry in board.counting if _time_us(entry) >= best_us)
    entries = sorted(counting, key=lambda entry: (not entry.row.rank, _time_us(entry)))
    items = [_item(entry, "entry" if entry.row.rank else "other") for entry in entries[:MAX_ENTRIES]]
    if len(board.ranked) > MAX_ENTRIES:
        middle = _time_us(entries[len(board.ranked) // 2])
        items.append(("Median", f"of {len(board.ranked):,} ranked", "other", middle, ""))
    return _bars(items, board.reference_us, board.compiled_us, board.floor_us) if items else []


def entry_bars(entry: Entry) -> list[Bar]:
    result, fastest = entry.result, entry.board.fastest
    if not result.time_us:
        return []
    items: list[_Item] = [("This entry", "", "entry", result.time_us, "")]
    if fastest and fastest is not entry:
        items.append(("Best time", fastest.result.author, "other", _time_us(fastest), fastest.result.author))
    return _bars(items, result.reference_us, result.compiled_us, result.floor.time_us if result.floor else None)


def _time_us(entry: Entry) -> float:
    return entry.result.time_us or 0


def _item(entry: Entry, kind: Kind) -> _Item:
    return entry.result.author, entry.result.entry, kind, _time_us(entry), entry.result.author


def _bars(entries: list[_Item], reference: float | None, compiled: float | None, floor: float | None) -> list[Bar]:
    marks: list[tuple[str, Kind, float | None]] = [
        ("Floor", "floor", floor),
        ("torch.compile", "baseline", compiled),
        ("Reference", "baseline", reference),
    ]
    items = entries + [(label, "", kind, time_us, "") for label, kind, time_us in marks if time_us and time_us > 0]
    items.sort(key=lambda item: item[3])
    full = min(items[-1][3], _MAX_RANGE * max(entries[0][3], reference or 0, compiled or 0))
    return [
        Bar(label, detail, kind, time_us, round(max(0.5, 100 * min(1, time_us / full)), 2), time_us > full, author)
        for label, detail, kind, time_us, author in items
    ]
