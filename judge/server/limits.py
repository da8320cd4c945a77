"""Refuses a submission that would go over a quota of the contest's or a limit of the server's."""

import math
import sqlite3
from datetime import timedelta
from http import HTTPStatus

from judge.problems.contest_settings import ContestSettings
from judge.server.clock import date_text, moment_of, now
from judge.server.refusal import RefusalError
from judge.server.tokens import Person

PER_MINUTE, WAITING_FOR_ONE, WAITING_IN_ALL = 60, 1000, 20_000
_RETRY_AFTER_S = 30
_MINUTE, _DAY = timedelta(minutes=1), timedelta(days=1)


def require_room(connection: sqlite3.Connection, person: Person, publish: bool, settings: ContestSettings) -> None:
    query = "SELECT count(*), total(name = ?) FROM submissions WHERE stage != 'done'"
    waiting, own = connection.execute(query, (person.name,)).fetchone()
    again = f"Try again in {_RETRY_AFTER_S} s."
    if own >= WAITING_FOR_ONE:
        message = f"You have {WAITING_FOR_ONE:,} submissions waiting, which is the limit. {again}"
        raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, message, _RETRY_AFTER_S)
    if waiting >= WAITING_IN_ALL:
        raise RefusalError(HTTPStatus.SERVICE_UNAVAILABLE, f"The server's queue is full. {again}", _RETRY_AFTER_S)
    if person.is_trusted:
        return
    kind, quota = ("entries", settings.entries_per_day) if publish else ("trials", settings.trials_per_day)
    if quota:
        # What the judge failed on is not held against anyone.
        counted = f"publish = {int(publish)} AND verdict != 'judge_error'"
        _require_fewer(connection, person, counted, quota, _DAY, f"Your quota of {kind} is {quota:,} in 24 hours")
    _require_fewer(connection, person, "1", PER_MINUTE, _MINUTE, f"You may send {PER_MINUTE} submissions a minute")


def _require_fewer(
    connection: sqlite3.Connection, person: Person, counted: str, most: int, period: timedelta, rule: str
) -> None:
    """`counted` is a condition in SQL."""
    query = f"""SELECT received_at FROM submissions WHERE name = ? AND received_at > ? AND {counted}
        ORDER BY received_at DESC LIMIT 1 OFFSET ?"""
    if oldest := connection.execute(query, (person.name, now(-period), most - 1)).fetchone():
        wait_s = math.ceil((moment_of(oldest[0]) + period - moment_of(now())).total_seconds())
        when = f"in {wait_s} s" if period <= _MINUTE else f"at {date_text(now(timedelta(seconds=wait_s + 1)))}"
        raise RefusalError(HTTPStatus.TOO_MANY_REQUESTS, f"{rule}. Try again {when}.", wait_s)
