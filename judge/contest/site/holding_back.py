"""Decides what the site may not show yet."""

import re
from collections.abc import Sequence
from dataclasses import replace

from judge.contest.site.boards import Entry
from judge.problems.contest_settings import ContestSettings, Terms
from judge.results.result import Result

NEVER = "never"
"""In place of a date, and sorted after all."""
_NOTE_ON_A_COPY = re.compile(r"It is a copy of .*, so it takes no rank\.", re.DOTALL)


def hold_back_entries(entries: Sequence[Entry], settings: ContestSettings, now: str, is_served: bool) -> None:
    """Marks the entries of each problem that has yet to close, and the same files where they entered another."""
    if not settings.hold_back:
        return
    closings: dict[str, str] = {}
    for entry in entries:
        terms, files = settings.terms(entry.result.problem), entry.result.entry_hash
        if (terms.closes or is_served) and not terms.has_closed(now):
            closings[files] = max(terms.closes or NEVER, closings.get(files, ""))
    for entry in entries:
        entry.held_until = closings.get(entry.result.entry_hash, "")


def is_statement_held(terms: Terms, settings: ContestSettings, now: str, is_served: bool) -> bool:
    """Says whether a problem has yet to open. Unless it is served, it must also open later than its contest."""
    if is_served:
        return terms.opens > now
    return settings.hold_back and terms.opens > max(now, settings.opens)


def public_result(entry: Entry) -> Result:
    """Gives the result as its page may show it. While it is held back, it has no text that could quote the source."""
    result = entry.result
    if entry.held_until:
        return replace(result, message=result.message if result.accepted else "", notes=(), log="", builds=())
    # The note stays in the file when an organiser clears the flag, so the page goes by the flag alone.
    notes = tuple(note for note in result.notes if not _NOTE_ON_A_COPY.fullmatch(note))
    return result if notes == result.notes else replace(result, notes=notes)
