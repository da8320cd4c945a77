"""Computes an entry's fingerprint, and decides whether one entry is a copy of another."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import chain

from judge.copies.native import native_passages, native_tokens
from judge.copies.python import read_python
from judge.copies.tokens import Passage, without_names, without_optional_punctuation
from judge.copies.work import does_work
from judge.problems.entry_code import code_of
from judge.problems.includes import NATIVE_SUFFIXES
from judge.problems.sources import Sources

VERSION = 3
"""Raise it with any change to what `fingerprint` returns: fingerprints are cached."""
Fingerprint = frozenset[int]
"""A 64-bit hash for each run of tokens. The lowest bit is set if the run computes something."""

RUN_LENGTH = 10
MIN_EVIDENCE = 35
DIFFERENCE_WEIGHT = 2
MAX_TEXT_BYTES = 4 * 2**20


def fingerprint(sources: Sources) -> Fingerprint:
    return frozenset(chain.from_iterable(map(_hashed_runs, _passages(sources))))


def copied_share(entry: Fingerprint, earlier: Fingerprint, given: Fingerprint) -> float | None:
    """Gives the share of the smaller entry that is in both, or None if it is no copy. `given` runs do not count."""
    shared = (entry & earlier) - given
    # Measured on the smaller one, so that neither padding nor dropping unused code hides a copy.
    smaller = min(len(side) - len(side & given) for side in (entry, earlier))
    # Sharing boilerplate proves nothing, but differing in it is how honest entries with one algorithm show.
    needed = MIN_EVIDENCE + DIFFERENCE_WEIGHT * (smaller - len(shared))
    if len(shared) < needed or sum(run & 1 for run in shared) < needed:
        return None
    return len(shared) / smaller


def _hashed_runs(passage: Passage) -> Iterator[int]:
    if len(passage) < RUN_LENGTH:
        return
    passage = without_optional_punctuation(passage)
    tokens, work = without_names(passage), list(does_work(passage))
    for end in range(RUN_LENGTH, len(tokens) + 1):
        run = slice(end - RUN_LENGTH, end)
        digest = blake2b(" ".join(tokens[run]).encode(), digest_size=8).digest()
        yield int.from_bytes(digest, "big") & ~1 | any(work[run])


def _passages(sources: Sources) -> Iterator[Passage]:
    bytes_left = MAX_TEXT_BYTES
    # The largest last, so that data cannot crowd out code.
    for name, content in sorted(sources.files.items(), key=lambda file: (file[0] != sources.main, len(file[1]))):
        is_python = name.endswith(".py")
        if not (is_python or name == sources.main or name.endswith(tuple(NATIVE_SUFFIXES))) and b"\0" in content:
            continue
        text = content[:bytes_left].decode(errors="replace")
        bytes_left = max(bytes_left - len(content), 0)
        if name == sources.main:
            code = code_of(name, text)
            text, is_python = code.text, code.language == "python"
        passages, native_texts = read_python(text) if is_python else ([], [text])
        yield from passages
        yield from native_passages(chain.from_iterable(map(native_tokens, native_texts)))
