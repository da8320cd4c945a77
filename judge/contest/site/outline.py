"""Decides which pages a site has, and what each is about."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from judge.contest.site.boards import Board, Entry, link_copies, link_repeated_runs
from judge.contest.site.holding_back import hold_back_entries, is_statement_held
from judge.contest.site.paths import PagePaths
from judge.contest.site.problem_text import ProblemText, read_problem_text
from judge.contest.site.repository import repository_of
from judge.problems.contest import SERVER_FOLDER, Contest
from judge.problems.contest_settings import ContestSettings, Terms
from judge.results.ordering import natural_key
from judge.results.overall import Standing, awards, ranked_authors
from judge.results.points_table import PointsTable, points_tables
from judge.results.standings import Field


@dataclass(frozen=True)
class ProblemPage:
    id: str
    path: str
    text: ProblemText
    terms: Terms
    is_held: bool
    """Whether its statement and reference are held back until it opens."""
    boards: list[Board]
    """By device, the scoring one first. Each device's current version goes before its others."""

    @property
    def entries(self) -> list[Entry]:
        return [entry for board in self.boards for entry in board.entries]


@dataclass(frozen=True)
class AuthorPage:
    name: str
    path: str
    entries: list[Entry]
    """In the order of their problems."""


@dataclass(frozen=True)
class DeviceSection:
    name: str
    scores: bool
    """Whether it gives points."""
    standings: list[Standing]
    boards: dict[str, Board]
    """The current version of each problem that has run on it."""

    @cached_property
    def shared_ranks(self) -> set[int]:
        return {rank for rank, holders in Counter(each.rank for each in self.standings).items() if holders > 1}

    @cached_property
    def by_author(self) -> dict[str, Standing]:
        return {standing.author.casefold(): standing for standing in self.standings}


@dataclass(frozen=True)
class Outline:
    settings: ContestSettings
    now: str
    repository: str
    problems: dict[str, ProblemPage]
    authors: dict[str, AuthorPage]
    """By the name in lower case."""
    devices: list[DeviceSection]
    """The one that scores comes first. There is at least one."""
    entries: list[Entry]
    points: list[PointsTable]
    closed_at: str
    """When the last problem closed, if all have."""
    is_served: bool


def outline(
    contest: Contest, settings: ContestSettings, fields: Sequence[Field], now: str, is_served: bool = False
) -> Outline:
    earned, entry_paths, files = awards(fields, settings), PagePaths("entries"), contest.problem_files()
    boards: dict[str, list[Board]] = {problem_id: [] for problem_id in files}
    for board in sorted((Board(each, each.device in earned, entry_paths) for each in fields), key=lambda b: b.order):
        boards.setdefault(board.field.problem, []).append(board)
    problem_paths, problems = PagePaths("problems"), {}
    own = contest.own_problem_files()
    # A server's entrants have no repository that would show what the site holds back.
    has_server = is_served or (contest.root / SERVER_FOLDER).exists()
    # The bundled problems come after the contest's own.
    for name in sorted(boards, key=lambda name: (name in files and name not in own, natural_key(name))):
        text, terms = read_problem_text(name, files.get(name)), settings.terms(name)
        is_held = is_statement_held(terms, settings, now, has_server)
        problems[name] = ProblemPage(name, problem_paths.new(name), text, terms, is_held, boards[name])
    entries = [entry for problem in problems.values() for entry in problem.entries]
    points = {id(result): worth for given in earned.values() for result, worth in given}
    for entry in entries:
        entry.points = points.get(id(entry.result))
    link_copies(entries)
    link_repeated_runs(entries)
    hold_back_entries(entries, settings, files, now, has_server)
    leaders = {device: list(ranked_authors(device, given, settings.scoring)) for device, given in earned.items()}
    closing = settings.last_closing(files)
    return Outline(
        settings=settings,
        now=now,
        repository=repository_of(contest.root, settings),
        problems=problems,
        authors=_author_pages(entries),
        devices=_device_sections(list(problems.values()), leaders, settings),
        entries=entries,
        points=points_tables(fields, settings, own),
        is_served=is_served,
        closed_at=closing if now > closing else "",
    )


def _author_pages(entries: Sequence[Entry]) -> dict[str, AuthorPage]:
    paths, pages = PagePaths("authors"), dict[str, AuthorPage]()
    for entry in entries:
        if (key := entry.result.author.casefold()) not in pages:
            pages[key] = AuthorPage(entry.result.author, paths.new(key), [])
        pages[key].entries.append(entry)
    return pages


def _device_sections(
    problems: Sequence[ProblemPage], leaders: dict[str, list[Standing]], settings: ContestSettings
) -> list[DeviceSection]:
    sections: dict[str, DeviceSection] = {}
    current = (board for problem in problems for board in problem.boards if board.field.is_current)
    for board in sorted(current, key=lambda board: board.order):
        name = board.field.device
        section = sections.setdefault(name, DeviceSection(name, board.scores, leaders.get(name, []), {}))
        section.boards[board.field.problem] = board
    without_results = [] if leaders else [DeviceSection(settings.gpu, True, [], {})]
    return [*without_results, *sections.values()]
