"""The server's dates, as texts that sort as their times do."""

from datetime import datetime, timedelta, timezone

from judge.problems.contest_settings import timestamp


def now(offset: timedelta = timedelta()) -> str:
    return timestamp(datetime.now(timezone.utc) + offset)


def moment_of(date: str) -> datetime:
    return datetime.fromisoformat(date.replace("Z", "+00:00"))


def date_text(date: str) -> str:
    return f"{moment_of(date):%Y-%m-%d %H:%M:%S} UTC"
