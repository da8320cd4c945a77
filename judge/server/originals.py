"""Looks for an entry's original among those that still wait, since turns do not follow the order of receipt."""

from collections.abc import Iterator
from functools import lru_cache

from judge.copies.fingerprint import Fingerprint, fingerprint
from judge.copies.search import Alike, CopySearch
from judge.results.result import Original
from judge.server.orders import entry_of
from judge.server.submissions import Submission, Submissions

_REMEMBERED = 2048


class WaitingOriginals:
    def __init__(self, submissions: Submissions) -> None:
        self._submissions = submissions
        self._marks = lru_cache(_REMEMBERED)(self._read_marks)

    def alike(self, submission: Submission, search: CopySearch) -> Iterator[Alike]:
        for earlier in self._submissions.entered_before(submission):
            digest, marks = self._marks(earlier)
            if share := search.share_from(digest, marks, is_ranked=False):
                yield Alike(earlier.received_at, Original(earlier.name, earlier.main, digest, share), marks)

    def _read_marks(self, submission: Submission) -> tuple[str, Fingerprint]:
        entry = entry_of(self._submissions.order(submission))
        return entry.digest(), fingerprint(entry)
