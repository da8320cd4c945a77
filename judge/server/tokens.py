"""Makes, finds and revokes tokens. Only their hashes are stored."""

import hashlib
import secrets
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from judge.common.errors import UsageError
from judge.common.text import shortened, suggestion
from judge.server.clock import now
from judge.server.database import Database

_LONGEST_NAME = 64


@dataclass(frozen=True)
class Person:
    name: str
    is_trusted: bool
    """Whether they may send problems, and are free of quotas."""


@dataclass(frozen=True)
class Token:
    name: str
    is_trusted: bool
    created_at: str
    revoked_at: str | None


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, names: Iterable[str], is_trusted: bool = False) -> dict[str, str]:
        """Gives a new token for each name that has no valid one."""
        made = {}
        with self._database.transaction() as connection:
            known = self.all()
            spellings = {token.name.casefold(): token.name for token in known}
            valid = {token.name for token in known if not token.revoked_at}
            for typed in map(checked_name, names):
                # A name that comes back keeps its spelling, and so its results.
                if (name := spellings.setdefault(typed.casefold(), typed)) not in valid:
                    made[name] = f"judge_{secrets.token_hex(24)}"
                    valid.add(name)
                    row = (_hash(made[name]), name, is_trusted, now())
                    connection.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, NULL)", row)
        return made

    def revoke(self, names: Iterable[str]) -> None:
        with self._database.transaction() as connection:
            valid = {token.name.casefold(): token.name for token in self.all() if not token.revoked_at}
            for name in map(checked_name, names):
                if name.casefold() not in valid:
                    raise UsageError(f"{name} has no valid token.{suggestion(name, valid.values())}")
                query = "UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL"
                connection.execute(query, (now(), valid[name.casefold()]))

    def all(self) -> list[Token]:
        rows = self._database.rows("SELECT name, is_trusted, created_at, revoked_at FROM tokens ORDER BY name, rowid")
        return [Token(name, bool(is_trusted), *dates) for name, is_trusted, *dates in rows]

    def owner(self, token: str) -> Person | None:
        query = "SELECT name, is_trusted FROM tokens WHERE hash = ? AND revoked_at IS NULL"
        return next((Person(name, bool(trusted)) for name, trusted in self._database.rows(query, _hash(token))), None)


def checked_name(typed: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(typed.split()))
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise UsageError(f"A name has 1 to {_LONGEST_NAME} visible characters, which {shortened(typed, 80)!r} has not.")
    return name


def _hash(token: str) -> str:
    # A token is random and long, so a fast hash without salt is enough.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
