"""Lays out the chart of an author's points by date. Positions are in percent of the plot, from its top left."""

from collections.abc import Sequence
from dataclasses import dataclass

from judge.contest.site.axes import LEFT, RIGHT, linear
from judge.contest.site.boards import Entry
from judge.contest.site.wording import moment
from judge.problems.contest_settings import ContestSettings


@dataclass(frozen=True)
class Step:
    entry: Entry
    total: float
    x: float
    y: float


@dataclass(frozen=True)
class ProgressChart:
    points: list[Step]
    ticks: list[tuple[str, float]]


def progress_chart(entries: Sequence[Entry], device: str, settings: ContestSettings) -> ProgressChart | None:
    """Adds up an author's entries by date. Each is valued against today's best time, so the line ends at the total."""
    scoring = [entry for entry in entries if entry.board.gives_points and entry.board.field.device == device]
    dated = [
        (date.timestamp(), entry, points)
        for entry in scoring
        if (points := _value(entry, settings)) and (date := moment(entry.result.received_at))
    ]
    if not dated:
        return None
    dated.sort(key=lambda item: item[0])
    by_problem: dict[str, float] = {}
    totals = []
    for _, entry, points in dated:
        by_problem[entry.result.problem] = max(points, by_problem.get(entry.result.problem, 0))
        totals.append(sum(by_problem.values()))
    ticks, height = linear(max(totals[-1], 1))
    start_s, span_s = dated[0][0], dated[-1][0] - dated[0][0] or 1

    def y(points: float) -> float:
        return round(100 * (1 - height(points)), 2)

    steps = [
        Step(entry, total, round(LEFT + (RIGHT - LEFT) * (date_s - start_s) / span_s, 2), y(total))
        for (date_s, entry, _), total in zip(dated, totals, strict=True)
    ]
    return ProgressChart(steps, [(f"{tick:,.12g}", y(tick)) for tick in ticks])


def _value(entry: Entry, settings: ContestSettings) -> float:
    """Gives an entry's points, or those that it would have now had its author not improved on it."""
    if entry.points is not None:
        return entry.points
    if settings.scoring != "speed" or not entry.row.took_a_place or not entry.board.fastest:
        return 0
    share = (entry.board.fastest.result.time_us or 0) / (entry.result.time_us or 1)
    return 100 * settings.terms(entry.result.problem).weight * share
