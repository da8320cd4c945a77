"""Lays out the chart of the best time by date. Positions are in percent of the plot, from its top left."""

from dataclasses import dataclass

from judge.contest.site.axes import LEFT, RIGHT, linear, logarithmic
from judge.contest.site.boards import Board, Entry
from judge.contest.site.wording import moment

_MAX_LINEAR_RANGE = 10
_PLOTTED_US = (1e-3, 1e12)


@dataclass(frozen=True)
class Point:
    entry: Entry
    x: float
    y: float


@dataclass(frozen=True)
class RecordChart:
    records: list[Entry]
    points: list[Point]
    """The records to draw. Of those that would overlap, only the last is kept."""
    ticks: list[tuple[str, float]]
    is_logarithmic: bool
    floor_y: float | None
    last_date: str
    """The date of the last entry that counts, where the axis ends."""


def record_chart(board: Board) -> RecordChart | None:
    """Only an entry that has held a rank can set a record, so the chart ends at the problem's best time."""
    dated = [(date.timestamp(), entry) for entry in board.counting if (date := moment(entry.result.received_at))]
    if not dated:
        return None
    dated.sort(key=lambda pair: (pair[0], pair[1].result.time_us))
    records: list[tuple[float, float, Entry]] = []
    for date_s, entry in dated:
        time_us = entry.result.time_us
        if time_us and entry.row.took_a_place and (not records or time_us < records[-1][1]):
            records.append((date_s, time_us, entry))
    if not records:
        return None
    slowest, fastest = _plotted(records[0][1]), _plotted(records[-1][1])
    floor = _plotted(board.floor_us) if board.floor_us and board.floor_us <= slowest else None
    is_logarithmic = slowest > _MAX_LINEAR_RANGE * fastest
    ticks, height = logarithmic(min(fastest, floor or fastest), slowest) if is_logarithmic else linear(slowest)

    def y(time_us: float) -> float:
        return round(100 * (1 - height(_plotted(time_us))), 2)

    start_s, span_s = dated[0][0], dated[-1][0] - dated[0][0] or 1
    points: dict[tuple[int, int] | None, Point] = {}
    for date_s, time_us, entry in records:
        point = Point(entry, round(LEFT + (RIGHT - LEFT) * (date_s - start_s) / span_s, 2), y(time_us))
        points[(round(point.x / 2), round(point.y / 4)) if points else None] = point
    return RecordChart(
        records=[entry for _, _, entry in records],
        points=list(points.values()),
        ticks=[(f"{tick:,.12g}", y(tick) if tick else 100) for tick in ticks],
        is_logarithmic=is_logarithmic,
        floor_y=y(floor) if floor else None,
        last_date=dated[-1][1].result.received_at,
    )


def _plotted(time_us: float) -> float:
    return min(max(time_us, _PLOTTED_US[0]), _PLOTTED_US[1])
