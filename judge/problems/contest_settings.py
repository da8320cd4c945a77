"""Reads a contest's settings from `contest.yaml`."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timezone
from pathlib import Path
from typing import Literal, get_args

from judge.common.errors import UsageError
from judge.common.text import shortened
from judge.problems.dates import DateError, read_moment
from judge.problems.yaml_file import Nodes, YamlFile, keys_of

FORMAT = 1
FILE = "contest.yaml"
Scheme = Literal["speed", "gpucodeforces"]


@dataclass(frozen=True)
class ContestSettings:
    title: str = ""
    scoring: Scheme = "speed"
    gpu: str = ""
    """Words from the name of the GPU that scores, or `cpu`."""
    opens: str = ""
    closes: str = ""
    """When the contest opens and closes, each as `timestamp` writes it, or empty."""
    organisers: tuple[str, ...] = ()
    rank_unconfirmed: bool = False

    def scores_on(self, kind: str, name: str) -> bool:
        if self.gpu.casefold() == "cpu":
            return kind == "cpu"
        return kind == "cuda" and bool(self.gpu) and _words(self.gpu) <= _words(name)

    def why_out_of_time(self, received_at: str) -> str:
        if received_at < self.opens:
            return "before the opening"
        return "after the closing" if self.closes and received_at > self.closes else ""


def timestamp(moment: datetime) -> str:
    """Formats a moment in UTC, so that the texts sort as their times do."""
    return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_time(text: str, time_of_day: time = time.min) -> str:
    """Turns a typed date into a timestamp. It is in UTC unless it has an offset, and a bare date gets `time_of_day`."""
    return timestamp(read_moment(text, time_of_day))


def read_contest_settings(root: Path) -> ContestSettings:
    path = root / FILE
    if not path.exists():
        if path.with_suffix(".yml").exists():
            raise UsageError(f"{path.with_suffix('.yml')} must be named {FILE}.")
        return ContestSettings()
    file = YamlFile(path, UsageError)
    found = file.read(keys_of(ContestSettings), FORMAT)
    opens, closes = _time(file, found, "opens", time.min), _time(file, found, "closes", time.max)
    if closes and closes <= opens:
        file.fail(found["closes"], "closes must come after opens.")
    return ContestSettings(
        title=" ".join(file.text(found, "title").split()),
        scoring=file.choice(found, "scoring", get_args(Scheme)) or "speed",
        gpu=file.text(found, "gpu"),
        opens=opens,
        closes=closes,
        organisers=tuple(name.removeprefix("@").casefold() for name in file.words(found, "organisers")),
        rank_unconfirmed=file.flag(found, "rank_unconfirmed"),
    )


def _time(file: YamlFile, found: Nodes, key: str, time_of_day: time) -> str:
    text = file.text(found, key)
    try:
        return text and parse_time(text, time_of_day)
    except DateError as error:
        wanted = "like 2030-01-31 or 2030-01-31 18:00+08:00"
        file.fail(found[key], f"{key} must be {wanted}, not {shortened(text, 60)!r}. {error}")


def _words(name: str) -> set[str]:
    return set(re.split(r"[\s-]+", name.casefold()))
