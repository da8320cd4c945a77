"""An entry's fingerprint, and the rule that says when one entry is a copy of another."""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import chain

from judge.copies.native import native_passages, native_tokens
from judge.copies.python import read_python
from judge.copies.tokens import Passage, without_names, without_optional_punctuation
from judge.workspace.sources import Sources

VERSION = 1
Fingerprint = frozenset[int]

RUN_LENGTH = 10
MIN_EVIDENCE = 100
DIFFERENCE_WEIGHT = 4


def fingerprint(sources: Sources) -> Fingerprint:
    """A hash for each run of RUN_LENGTH tokens."""
    runs = set()
    for passage in _passages(sources):
        tokens = without_names(without_optional_punctuation(passage))
        runs.update(" ".join(tokens[start : start + RUN_LENGTH]) for start in range(len(tokens) - RUN_LENGTH + 1))
    return frozenset(int.from_bytes(blake2b(run.encode(), digest_size=8).digest()) for run in runs)


def copied_share(entry: Fingerprint, earlier: Fingerprint, given: Fingerprint) -> float | None:
    """The share of the smaller entry that is in both, if that makes a copy. What was `given` does not count."""
    shared = len((entry & earlier) - given)
    if shared < MIN_EVIDENCE:
        return None
    smaller = min(len(side) - len(side & given) for side in (entry, earlier))
    return shared / smaller if shared - DIFFERENCE_WEIGHT * (smaller - shared) >= MIN_EVIDENCE else None


def _passages(sources: Sources) -> Iterator[Passage]:
    for name, content in sources.files.items():
        text = content.decode(errors="replace")
        if name == sources.main or name.endswith(".py"):
            passages, embedded = read_python(text)
            yield from passages
            yield from native_passages(chain.from_iterable(map(native_tokens, embedded)))
        elif "\0" not in text:
            yield from native_passages(native_tokens(text))
