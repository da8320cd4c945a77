"""The note on a result that is flagged as a copy."""

import re
from dataclasses import replace

from judge.results.result import Original, Result

_NOTE = re.compile(r"It is a copy of .*, so it takes no rank\.", re.DOTALL)


def flagged_as_copy(result: Result, original: Original) -> Result:
    note = f"It is a copy of {original.entry} by {original.author}, so it takes no rank."
    return replace(result, copy_of=original, notes=(*result.notes, note))


def without_copy_note(result: Result) -> Result:
    """Removes the note, which stays in a result's file when an organiser clears the flag."""
    notes = tuple(note for note in result.notes if not _NOTE.fullmatch(note))
    return result if notes == result.notes else replace(result, notes=notes)
