"""The queue of submissions, and their outcomes, in the database."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import timedelta
from http import HTTPStatus
from typing import Literal

from judge.common.codec import decode, encode
from judge.protocol.profiles import Profile
from judge.remote.api import Failure, Order
from judge.results.result import Result
from judge.server.clock import moment_of, now
from judge.server.database import Database
from judge.server.refusal import RefusalError

Stage = Literal["waiting", "running", "judged", "done"]
"""One that is judged has its outcome, which may not be on the leaderboard yet."""
_UNRECORDED_ARE_KEPT = timedelta(days=1)


@dataclass(frozen=True)
class Submission:
    number: int
    id: str
    """Its result gets the same id."""
    name: str
    received_at: str
    problem: str
    main: str
    publish: bool
    turn: int
    stage: Stage
    verdict: str


@dataclass(frozen=True)
class Outcome:
    result: Result | None = None
    profile: Profile | None = None
    ran_own_kernel: bool | None = None
    failure: Failure | None = None


_SELECT = f"SELECT {', '.join(field.name for field in fields(Submission))} FROM submissions"
_UNFINISHED = "stage != 'done'"


class Submissions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def sent_before(self, name: str, order: Order) -> Submission | None:
        """Finds the submission that an order repeats."""
        rows = self._database.rows("SELECT id, digest FROM submissions WHERE name = ? AND key = ?", name, order.key)
        if rows and rows[0]["digest"] != _digest(order):
            raise RefusalError(HTTPStatus.CONFLICT, "You have sent another submission with this key. Choose a new one.")
        return self.find(name, rows[0]["id"]) if rows else None

    def add(
        self, name: str, order: Order, received_at: str, label: str, admit: Callable[[sqlite3.Connection], None]
    ) -> Submission:
        """Stores an order once, unless `admit` raises. It is on the disk when this returns."""
        identifier = f"{moment_of(received_at):%Y%m%dT%H%M%SZ}-{secrets.token_hex(6)}"
        with self._database.transaction() as connection:
            if earlier := self.sent_before(name, order):
                return earlier
            admit(connection)
            row = {
                **{key: getattr(order, key) for key in ("key", "problem", "main", "publish", "record")},
                "id": identifier,
                "name": name,
                "label": label,
                "digest": _digest(order),
                "received_at": received_at,
                "turn": _next_turn(connection, name),
                "stage": "waiting",
            }
            places = ", ".join("?" * len(row))
            connection.execute(f"INSERT INTO submissions ({', '.join(row)}) VALUES ({places})", tuple(row.values()))
            connection.execute("INSERT INTO contents (id, sent) VALUES (?, ?)", (identifier, json.dumps(encode(order))))
        return self._where("id = ?", identifier)[0]

    def find(self, name: str, identifier: str) -> Submission | None:
        """Finds one of that person's own."""
        return next(iter(self._where("id = ? AND name = ?", identifier, name)), None)

    def find_labelled(self, name: str, label: str) -> Submission | None:
        return next(iter(self._where("name = ? AND label = ? ORDER BY number DESC LIMIT 1", name, label)), None)

    def latest(self, name: str, count: int, skipped: int = 0) -> list[Submission]:
        return self._where("name = ? ORDER BY received_at DESC LIMIT ? OFFSET ?", name, count, skipped)

    def trials(self, name: str, count: int) -> list[Result]:
        """Gives the results of that person's latest recorded trials."""
        condition = "name = ? AND record AND NOT publish AND stage = 'done' ORDER BY received_at DESC LIMIT ?"
        return [result for each in self._where(condition, name, count) if (result := self.outcome(each).result)]

    def in_stage(self, stage: Stage, count: int = -1) -> list[Submission]:
        """Lists unfinished ones in their turns."""
        return self._where(f"{_UNFINISHED} AND stage = ? ORDER BY turn, number LIMIT ?", stage, count)

    def entered_before(self, submission: Submission) -> list[Submission]:
        """Lists the earlier entries to the same problem that are not on the leaderboard yet."""
        condition = f"{_UNFINISHED} AND publish AND problem = ? AND received_at < ?"
        return self._where(condition, submission.problem, submission.received_at)

    def ahead_of(self, submission: Submission) -> int:
        query = f"SELECT count(*) FROM submissions WHERE {_UNFINISHED} AND (turn, number) < (?, ?)"
        return int(self._database.rows(query, submission.turn, submission.number)[0][0])

    def order(self, submission: Submission) -> Order:
        [[sent]] = self._database.rows("SELECT sent FROM contents WHERE id = ?", submission.id)
        return decode(Order, json.loads(sent))

    def outcome(self, submission: Submission) -> Outcome:
        [[outcome]] = self._database.rows("SELECT outcome FROM contents WHERE id = ?", submission.id)
        return decode(Outcome, json.loads(outcome or "{}"))

    def move(self, submission: Submission, stage: Stage, outcome: Outcome | None = None) -> None:
        with self._database.transaction() as connection:
            connection.execute("UPDATE submissions SET stage = ? WHERE id = ?", (stage, submission.id))
            if outcome:
                verdict = outcome.result.verdict.value if outcome.result else "judge_error"
                connection.execute("UPDATE submissions SET verdict = ? WHERE id = ?", (verdict, submission.id))
                written = json.dumps(encode(outcome))
                connection.execute("UPDATE contents SET outcome = ? WHERE id = ?", (written, submission.id))
            query = "DELETE FROM submissions WHERE NOT record AND received_at < ? AND stage = 'done' AND id != ?"
            connection.execute(query, (now(-_UNRECORDED_ARE_KEPT), submission.id))

    def _where(self, condition: str, *values: object) -> list[Submission]:
        return [Submission(*row) for row in self._database.rows(f"{_SELECT} WHERE {condition}", *values)]


def _next_turn(connection: sqlite3.Connection, name: str) -> int:
    """Gives the turn after that person's last, or else the one in progress. So each person has one place in a turn."""
    [current] = connection.execute("SELECT max(turn) FROM submissions WHERE stage = 'done'").fetchone()
    [after_own] = connection.execute("SELECT max(turn) + 1 FROM submissions WHERE name = ?", (name,)).fetchone()
    return int(max(current or 0, after_own or 0))


def _digest(order: Order) -> str:
    return hashlib.sha256(json.dumps(encode(order), sort_keys=True).encode()).hexdigest()
