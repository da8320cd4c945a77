"""Reads and writes the leaderboard folder: result files, entries by hash, and the tables derived from them."""

import logging
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from judge.common.codec import DecodeError
from judge.common.errors import JudgeError, UsageError
from judge.common.files import locked, write_atomically
from judge.common.text import printable
from judge.problems.contest_settings import ContestSettings
from judge.problems.sources import Sources
from judge.results.derived import Derived
from judge.results.disqualifications import (
    Disqualification,
    read_disqualifications,
    with_disqualifications,
    write_disqualifications,
)
from judge.results.result import Result, format_result, parse_result
from judge.results.result_file import parse_summary
from judge.results.stored_entry import read_stored_entry

GIT_ATTRIBUTES = ".gitattributes"
_KEEP_LINE_ENDS = (
    b"# The hash of an entry covers its line ends, so git must not convert them.\nresults/entries/** -text\n"
)
_Parsed = dict[tuple[str, int, int], Result]
"""Parsed results, by each file's path, time of change and size."""
_USUAL_MOST_BYTES = 2**16
_log = logging.getLogger(__name__)


class StoreError(JudgeError):
    """A file of the leaderboard could not be written."""


@dataclass(frozen=True)
class Stored:
    published: list[Result]
    local: list[Result]
    skipped: list[str]
    """Each file that could not be read, with the reason."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._parsed: _Parsed = {}
        self._derived = Derived()
        self._lost: set[Path] = set()

    def check_writable(self, publish: bool) -> None:
        folder = self._results_folder(publish)
        existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise UsageError(
                f"Cannot record results: {existing} is not a writable folder. Use --no-record to judge without it."
            )

    def record(self, judged: Iterable[tuple[Result, Sources]], publish: bool, settings: ContestSettings) -> None:
        """Stores the results and rewrites the tables. If that fails, it raises StoreError and publishes none."""
        with ExitStack() as unless_all_is_written:
            for result, entry in judged:
                self.keep(result, entry, publish)
                if publish:
                    unless_all_is_written.callback(self._result_file(result, publish).unlink, missing_ok=True)
            self.derive_tables(publish, settings)
            unless_all_is_written.pop_all()

    def keep(self, result: Result, entry: Sources, publish: bool) -> None:
        """Stores an entry's files and then its result. A stored file that was damaged is replaced."""
        with self._writing():
            if publish and not (self.folder / GIT_ATTRIBUTES).exists():
                write_atomically(self.folder / GIT_ATTRIBUTES, _KEEP_LINE_ENDS)
            for name, content in entry.files.items():
                kept = self.entry_folder(result, publish) / name
                if not kept.is_file() or kept.read_bytes() != content:
                    write_atomically(kept, content)
            write_atomically(self._result_file(result, publish), format_result(result))

    def load(self) -> Stored:
        """Loads all results. It parses only the files that have changed since this object last loaded."""
        known, parsed = self._parsed, _Parsed()

        def read(file: os.DirEntry[str]) -> Result:
            status = file.stat()
            key = (file.path, status.st_ctime_ns, status.st_size)
            return parsed.setdefault(key, known.get(key) or parse_result(_read(file.path)))

        stored = self._load(read)
        self._parsed = parsed
        return stored

    def load_summaries(self) -> Stored:
        """Loads all results once and quickly, for a table. They may lack their raw measurements."""
        return self._load(lambda file: parse_summary(_read(file.path)))

    def _load(self, read: Callable[[os.DirEntry[str]], Result]) -> Stored:
        stored = Stored([], [], [])
        for results, published in ((stored.published, True), (stored.local, False)):
            for file in _result_files(self._results_folder(published)):
                try:
                    results.append(read(file))
                except (OSError, DecodeError) as error:
                    stored.skipped.append(f"{file.path}: {error}")
        stored.published[:] = with_disqualifications(stored.published, read_disqualifications(self.folder))
        return stored

    def disqualify(self, result: Result, reason: str | None, settings: ContestSettings) -> None:
        """Takes the rank of a published result's entry away, or gives it back if there is no reason."""
        with self._writing(), locked(self.folder):
            others = [each for each in read_disqualifications(self.folder) if not each.covers(result)]
            own = [Disqualification(result.problem, result.author, result.entry_hash, reason)] if reason else []
            write_disqualifications(self.folder, others + own)
        self.derive_tables(True, settings)

    def entry_folder(self, result: Result, published: bool) -> Path:
        return self._results_folder(published).joinpath("entries", re.sub(r"\W", "_", result.entry_hash)[:64] or "_")

    def sources(self, result: Result, published: bool = True) -> Sources | None:
        """Reads the files that were judged. If they are lost or changed, it logs a warning and returns None."""
        folder = self.entry_folder(result, published)
        found = _intact_single_file(folder, result) or read_stored_entry(folder, result)
        if found is None and folder not in self._lost:
            self._lost.add(folder)
            whose = f"{result.entry} by {result.author} for {result.problem}"
            _log.warning(printable(f"The files of {whose} are lost or changed. They belong in {folder}."))
        return found

    def derive_tables(self, publish: bool, settings: ContestSettings) -> None:
        # Reading under the lock too means that the last writer has seen every result.
        with self._writing(), locked(self.folder):
            stored = self.load()
            csv = self._derived.csv(stored.published, stored.local, settings)
            write_atomically(self.folder / "leaderboard.csv", csv.encode())
            if publish:
                write_atomically(self.folder / "README.md", self._derived.page(stored.published, settings).encode())

    def prepare_tables(self, publish: bool, settings: ContestSettings) -> Stored:
        """Loads the results and ranks them in advance, so that `derive_tables` has less to do later."""
        stored = self.load()
        self._derived.csv(stored.published, stored.local, settings)
        if publish:
            self._derived.fields(stored.published, settings)
        return stored

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self.folder} cannot be written: {error.strerror}") from None

    def _result_file(self, result: Result, published: bool) -> Path:
        return self._results_folder(published) / f"{result.id}.json"

    def _results_folder(self, published: bool) -> Path:
        return self.folder / ("results" if published else "local")


def _intact_single_file(folder: Path, result: Result) -> Sources | None:
    """Reads an entry of one file without searching its folder. Most entries are of this kind."""
    if len(result.entry_files) != 1 or "/" in (name := result.entry_files[0]):
        return None
    with suppress(OSError, ValueError):
        if stat.S_ISREG(os.lstat(path := f"{folder}/{name}").st_mode):
            with open(path, "rb", buffering=0) as file:
                found = Sources("", name, {name: file.read()})
            return found if found.digest() == result.entry_hash else None
    return None


def _read(path: str) -> bytes:
    """Reads a file, as a rule with half the system calls of a file object."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        content = os.read(descriptor, _USUAL_MOST_BYTES)
        # A short read is the whole file only if it ends as a result does.
        return content if len(content) < _USUAL_MOST_BYTES and content.endswith(b"\n}\n") else Path(path).read_bytes()
    finally:
        os.close(descriptor)


def _result_files(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as files:
        return sorted([file for file in files if file.name.endswith(".json")], key=attrgetter("name"))
    return []
