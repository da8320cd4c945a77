"""The server's SQLite database, in a folder of the contest that only its owner can read."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from judge.common.errors import UsageError
from judge.problems.contest import SERVER_FOLDER

FILE, FORMAT = "server.sqlite", 1
_BUSY_S = 30.0
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS tokens (
    hash TEXT PRIMARY KEY, name TEXT NOT NULL, is_trusted INTEGER NOT NULL, created_at TEXT NOT NULL, revoked_at TEXT
);
CREATE TABLE IF NOT EXISTS submissions (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, key TEXT NOT NULL, label TEXT NOT NULL,
    digest TEXT NOT NULL, received_at TEXT NOT NULL, problem TEXT NOT NULL, main TEXT NOT NULL,
    publish INTEGER NOT NULL, record INTEGER NOT NULL, turn INTEGER NOT NULL, stage TEXT NOT NULL,
    verdict TEXT NOT NULL DEFAULT '', UNIQUE (name, key)
);
CREATE TABLE IF NOT EXISTS contents (
    id TEXT PRIMARY KEY REFERENCES submissions (id) ON DELETE CASCADE, outcome TEXT, sent TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS unfinished ON submissions (turn, number) WHERE stage != 'done';
CREATE INDEX IF NOT EXISTS finished ON submissions (turn) WHERE stage = 'done';
CREATE INDEX IF NOT EXISTS by_turn ON submissions (name, turn);
CREATE INDEX IF NOT EXISTS by_name ON submissions (name, received_at);
CREATE INDEX IF NOT EXISTS by_label ON submissions (name, label);
CREATE INDEX IF NOT EXISTS unrecorded ON submissions (received_at) WHERE NOT record;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    """Any number of threads and processes may use it at once."""

    def __init__(self, contest: Path) -> None:
        self.folder = contest / SERVER_FOLDER
        self._writing = threading.Lock()
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            (self.folder / ".gitignore").write_text("*\n")
            # While this one stays open, closing the others does not copy the log into the database.
            self._kept_open = self._connect()
            if (found := self._kept_open.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UsageError(f"{self.folder / FILE} has format {found}. Upgrade the judge, which reads {FORMAT}.")
            self._kept_open.execute("PRAGMA journal_mode = WAL")
            self._kept_open.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"Cannot open {self.folder / FILE}: {error}.") from None

    def rows(self, query: str, *values: object) -> Sequence[sqlite3.Row]:
        with closing(self._connect()) as connection:
            return connection.execute(query, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Gives a connection for writing. When the block has ended, all of it is on the disk, or none."""
        with self._writing, closing(self._connect()) as connection, connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        self._kept_open.close()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.folder / FILE, timeout=_BUSY_S, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        return connection
