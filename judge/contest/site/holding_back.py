"""Decides what the site may not show yet."""

from collections.abc import Container, Sequence
from dataclasses import replace

from judge.contest.site.boards import Entry
from judge.problems.contest_settings import ContestSettings, Terms
from judge.results.copy_note import without_copy_note
from judge.results.result import Result

NEVER = "never"
"""In place of a date, and sorted after all."""


def hold_back_entries(
    entries: Sequence[Entry], settings: ContestSettings, problems: Container[str], now: str, has_server: bool
) -> None:
    """Marks the entries of each problem that has yet to close, and the same files where they entered another."""
    if not settings.hold_back:
        return
    # A problem that is gone may only have been renamed, and still be open.
    of_a_lost_problem = Terms(closes=max(each.closes for each in (settings.terms(""), *settings.problems.values())))
    closings: dict[str, str] = {}
    for entry in entries:
        problem, files = entry.result.problem, entry.result.entry_hash
        terms = settings.terms(problem) if problem in problems else of_a_lost_problem
        if (terms.closes or has_server) and not terms.has_closed(now):
            closings[files] = max(terms.closes or NEVER, closings.get(files, ""))
    for entry in entries:
        entry.held_until = closings.get(entry.result.entry_hash, "")


def is_statement_held(terms: Terms, settings: ContestSettings, now: str, has_server: bool) -> bool:
    """Says whether a problem has yet to open. Without a server, it must also open later than its contest."""
    if has_server:
        return terms.opens > now
    return settings.hold_back and terms.opens > max(now, settings.opens)


def public_result(entry: Entry) -> Result:
    """Gives the result as its page may show it. While it is held back, it has no text that could quote the source."""
    result = entry.result
    if entry.held_until:
        return replace(result, message=result.message if result.accepted else "", notes=(), log="", builds=())
    return without_copy_note(result)  # The page goes by the flag.
