"""Computes the standings over all problems."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from judge.problems.contest_settings import ContestSettings, Scheme
from judge.results.result import Result
from judge.results.standings import Field

SCHEMES: dict[Scheme, str] = {
    "speed": "On each problem, the best time earns 100 points, and a time twice as long earns 50. Entries that share a "
    "rank earn the same.",
    "gpucodeforces": "Ranked by problems solved, then by points (2 for bringing the problem, 5 for a time, 4 for a "
    "throughput and 3 for a bandwidth), then by prompts supplied. The earlier entry wins a tie.",
}


@dataclass(frozen=True)
class Standing:
    device: str
    rank: int
    author: str
    solved: int
    points: float
    prompts: int
    reached_at: str
    """The date of the entry that completed this score."""


Award = tuple[Result, float]
"""The result that earns its author points for a problem, and those points."""


def scheme_text(settings: ContestSettings) -> str:
    """Says how points are given."""
    is_weighted = any(terms.weight != 1 for terms in settings.problems.values())
    return SCHEMES[settings.scoring] + (" A problem's points are multiplied by its weight." if is_weighted else "")


def scoring_model(fields: Sequence[Field], settings: ContestSettings) -> str | None:
    """Picks the one model of device that gives points, among those that fit `gpu` and have results.

    One that `gpu` names exactly comes first. Otherwise it is the one that was used first, so that it never changes.
    """
    fitting = [field for field in fields if settings.scores_on(field.kind, field.device)]
    if len({field.device for field in fitting}) < 2:
        return fitting[0].device if fitting else None
    fitting = [field for field in fitting if settings.names_exactly(field.device)] or fitting
    rows = (row for field in fitting for row in field.rows)
    first = min(rows, key=lambda row: (not row.published, not row.result.ranked, row.result.created_at, row.result.id))
    return first.result.device.name


def devices_with_points(fields: Sequence[Field], settings: ContestSettings) -> list[str]:
    """Names the scoring model if the settings name a GPU, and else every model that has results."""
    if not settings.gpu:
        return sorted({field.device for field in fields})
    return [] if (model := scoring_model(fields, settings)) is None else [model]


def awards(fields: Sequence[Field], settings: ContestSettings) -> dict[str, list[Award]]:
    """Gives the points for each author and problem, by model of device."""
    by_device: dict[str, list[Award]] = {device: [] for device in devices_with_points(fields, settings)}
    for field in fields:
        if field.is_current and field.device in by_device:
            weight = settings.terms(field.problem).weight
            earned = _by_speed(field) if settings.scoring == "speed" else _by_supplies(field)
            by_device[field.device] += [(result, weight * points) for result, points in earned]
    return by_device


def overall(fields: Sequence[Field], settings: ContestSettings) -> list[Standing]:
    """Ranks the authors on each model of device that gives points."""
    by_device = awards(fields, settings)
    return [row for device, given in by_device.items() for row in ranked_authors(device, given, settings.scoring)]


def ranked_authors(device: str, given: Sequence[Award], scheme: Scheme) -> Iterator[Standing]:
    earned: dict[str, list[Award]] = defaultdict(list)
    for result, points in given:
        earned[result.author.casefold()].append((result, points))
    scores = []
    for solutions in earned.values():
        results, each = zip(*solutions, strict=True)
        points = round(sum(each), 2)
        prompts = sum(_supplies(result, "prompt") for result in results if result.origin)
        reached_at = max(map(attrgetter("received_at"), results))
        merit = (-points,) if scheme == "speed" else (-len(solutions), -points, -prompts)
        scores.append((merit, reached_at, results[0].author, len(solutions), points, prompts))
    rank, above = 0, None
    for place, (merit, reached_at, author, solved, points, prompts) in enumerate(sorted(scores), 1):
        rank, above = rank if merit == above and scheme == "speed" else place, merit
        yield Standing(device, rank, author, solved, points, prompts, reached_at)


def _by_speed(field: Field) -> Iterator[tuple[Result, float]]:
    fastest_us: dict[int | None, float] = {}
    for row in sorted(field.ranked, key=attrgetter("result.time_us")):
        time_us = fastest_us.setdefault(row.rank, row.result.time_us or 1)
        yield row.result, 100 * fastest_us[1] / time_us


def _by_supplies(field: Field) -> Iterator[tuple[Result, float]]:
    """Gives the points of the gpucodeforces scheme. Only an author's first solution counts: later ones are repeats."""
    first: dict[str, Result] = {}
    for result in sorted((row.result for row in field.rows if row.counts), key=lambda result: result.received_at):
        first.setdefault(result.author.casefold(), result)
    for result in first.values():
        points = 5
        if _supplies(result, "reference"):
            points += 2
        if result.throughput:
            points += 4 + (3 if result.throughput.bytes_per_s else 0)
        yield result, points


def _supplies(result: Result, what: str) -> bool:
    return result.origin is not None and what in result.origin.supplied
