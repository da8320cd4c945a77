"""The leaderboard folder: result files, entries by hash, and the tables derived from them."""

import os
from dataclasses import dataclass
from pathlib import Path

from judge.common.codec import DecodeError
from judge.common.errors import UsageError
from judge.common.files import locked, write_atomically
from judge.results.result import Result, format_result, parse_result
from judge.workspace.sources import Sources


@dataclass(frozen=True)
class Stored:
    published: list[Result]
    local: list[Result]
    skipped: list[str]
    """Each file that could not be read, with the reason."""


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def check_writable(self, publish: bool) -> None:
        shelf = self._shelf(publish)
        existing = next(path for path in (shelf, *shelf.parents) if os.path.lexists(path))
        if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
            raise UsageError(
                f"Cannot record results: {existing} is not a writable folder. Use --no-record to judge without it."
            )

    def record(self, result: Result, entry: Sources, publish: bool) -> None:
        shelf = self._shelf(publish)
        for name, content in entry.files.items():
            kept = shelf / "entries" / result.entry_hash / name
            if not kept.exists():
                write_atomically(kept, content)
        write_atomically(shelf / f"{result.id}.json", format_result(result))
        self._derive_tables(publish)

    def load(self) -> Stored:
        stored = Stored([], [], [])
        for results, published in ((stored.published, True), (stored.local, False)):
            for path in sorted(self._shelf(published).glob("*.json")):
                try:
                    results.append(parse_result(path.read_bytes()))
                except (OSError, DecodeError) as error:
                    stored.skipped.append(f"{path}: {error}")
        return stored

    def _shelf(self, published: bool) -> Path:
        return self._folder / ("results" if published else "local")

    def _derive_tables(self, publish: bool) -> None:
        from judge.results import table  # pandas is slow to import

        # Reading under the lock too means that the last writer has seen every result.
        with locked(self._folder):
            stored = self.load()
            csv = table.as_csv(table.results_table(stored.published, stored.local))
            write_atomically(self._folder / "leaderboard.csv", csv.encode())
            if publish:
                page = table.as_markdown(table.results_table(stored.published, []))
                write_atomically(self._folder / "README.md", page.encode())
