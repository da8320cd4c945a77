"""The entries that an organiser has disqualified, in a file beside the results."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from judge.common.codec import decode, encode
from judge.common.errors import UsageError
from judge.common.files import write_atomically
from judge.results.result import Result

FILE, FORMAT = "disqualified.json", 1


@dataclass(frozen=True)
class Disqualification:
    """It holds for the entry, and so also for its other runs, a rejudged one among them."""

    problem: str
    author: str
    entry_hash: str
    reason: str

    def covers(self, result: Result) -> bool:
        return (result.entry_hash, result.problem, result.author.casefold()) == (
            (self.entry_hash, self.problem, self.author.casefold())
        )


@dataclass(frozen=True)
class _Stored:
    format: int
    entries: tuple[Disqualification, ...]


def read_disqualifications(leaderboard: Path) -> Sequence[Disqualification]:
    """Raises UsageError for a damaged file, since without it the entries would be ranked again."""
    path = leaderboard / FILE
    try:
        stored = decode(_Stored, json.loads(path.read_bytes())) if path.exists() else _Stored(FORMAT, ())
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}.") from None
    if stored.format > FORMAT:
        raise UsageError(f"{path} has format {stored.format}, and this judge reads {FORMAT}: upgrade the judge.")
    return stored.entries


def write_disqualifications(leaderboard: Path, entries: Sequence[Disqualification]) -> None:
    text = json.dumps(encode(_Stored(FORMAT, tuple(entries))), indent=2, ensure_ascii=False)
    write_atomically(leaderboard / FILE, f"{text}\n".encode())


def with_disqualifications(results: list[Result], entries: Sequence[Disqualification]) -> list[Result]:
    if not entries:
        return results
    reasons = (next((each.reason for each in entries if each.covers(result)), "") for result in results)
    return [replace(result, disqualified=why) if why else result for result, why in zip(results, reasons, strict=True)]
