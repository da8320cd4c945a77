"""What a caller hands to `Session.evaluate`, wherever the entry is then judged."""

import os
from collections.abc import Callable, Sequence
from typing import TypedDict

from judge.common.errors import UsageError
from judge.common.text import printable
from judge.problems.settings import Mode
from judge.problems.sources import Sources, read_entry, text_entry
from judge.protocol.jobs import PolicyName

PathLike = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """The keywords of `evaluate`, which mean what the options of `judge run` do. Only `record` is on by default."""

    mode: Mode | None
    """Replaces the problem's own."""
    author: str | None
    seed: int | None
    time_limit: float | None
    timing: PolicyName
    record: bool
    publish: bool
    save_failure: PathLike | None
    replay: PathLike | None
    stock_build: bool
    time_compiled: bool
    allow_unconfined: bool
    progress: Callable[[str], None] | None
    """Is given a line of text at each stage."""


def check_request(submissions: Sequence[PathLike], keywords: Keywords) -> None:
    if unknown := keywords.keys() - Keywords.__optional_keys__:
        raise TypeError(f"evaluate() got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(submissions, str | os.PathLike) or not submissions:
        raise UsageError("evaluate_all needs a list of one or more entries.")
    if keywords.get("publish") and len(submissions) > 1:
        raise UsageError(
            "--publish takes one entry at a time: entries that are compared share their inputs, "
            "and a published result needs inputs that no other entry has seen."
        )


def entries_of(submissions: Sequence[PathLike]) -> list[Sources]:
    return [text_entry(str(each)) if is_text(each) else read_entry(each) for each in submissions]


def progress_of(entry: Sources, keywords: Keywords, is_one_of_several: bool) -> Callable[[str], None]:
    progress, name = keywords.get("progress") or (lambda text: None), printable(entry.path)
    return (lambda text: progress(f"{name}: {text}")) if is_one_of_several else progress


def is_text(given: PathLike) -> bool:
    return isinstance(given, str) and "\n" in given
