"""Reads what `judge board` ranks, from the contest here or from a server."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from judge.cli.output import warn_of_skipped
from judge.problems.contest import Contest
from judge.problems.contest_settings import ContestSettings
from judge.results.result import Result


@dataclass(frozen=True)
class BoardSource:
    settings: ContestSettings
    published: Sequence[Result]
    local: Sequence[Result]
    problems: Callable[[], Iterable[str]]
    own_problems: Callable[[], Iterable[str]]
    """Lists those that are not bundled. Both are functions, since a plain board needs neither."""
    id_of: Callable[[str], str]
    """Finds a problem's id, or raises UsageError."""
    trials: Sequence[Result] = ()


def contest_here() -> BoardSource:
    from judge.results.store import Store

    contest = Contest.find()
    settings, stored = contest.settings(), Store(contest.leaderboard).load_summaries()
    warn_of_skipped(stored.skipped)
    files, own_files = contest.problem_files, contest.own_problem_files
    return BoardSource(
        settings, stored.published, stored.local, files, own_files, lambda name: contest.problem(name).id
    )


def contest_on(server: str) -> BoardSource:
    from judge.remote.client import Client

    client = Client(server)
    board = client.board()
    return BoardSource(
        board.settings,
        board.published,
        (),
        lambda: board.problems,
        lambda: board.own_problems,
        lambda name: client.problem(name).problem.id,
        board.trials,
    )
