"""Reads a contest's settings from `contest.yaml`."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time, timezone
from pathlib import Path
from typing import Literal, get_args

import yaml

from judge.common.errors import UsageError
from judge.common.text import shortened, suggestion
from judge.problems.dates import DateError, read_moment
from judge.problems.folders import bundled_folder, problem_files_in
from judge.problems.yaml_file import Nodes, YamlFile, keys_of

FORMAT = 1
FILE = "contest.yaml"
MAX_WEIGHT = 1000
_MAX_COUNT = 10**9
Scheme = Literal["speed", "gpucodeforces"]
_WEB_ADDRESS = re.compile(r"https?://[^\s/@\\]+(/\S*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Terms:
    """When a problem takes entries, and how much it counts."""

    opens: str = ""
    closes: str = ""
    """When it opens and closes, each as `timestamp` writes it, or empty."""
    weight: float = 1.0
    """The factor on its points."""

    def why_out_of_time(self, received_at: str) -> str:
        if received_at < self.opens:
            return "before the opening"
        return "after the closing" if self.has_closed(received_at) else ""

    def has_closed(self, now: str) -> bool:
        return bool(self.closes) and now > self.closes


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
    introduction: str = ""
    """Markdown for the site's first page."""
    link: str = ""
    repository: str = ""
    """The web addresses of the contest's own page, and of the repository that takes the entries."""
    bundled_problems: bool = True
    """Whether the problems that come with the judge are open in this contest."""
    hold_back: bool = True
    """Whether the site holds back the entries' source and logs until their problem closes."""
    entries_per_day: int | None = None
    trials_per_day: int | None = None
    """How many of each a server takes from one person in any 24 hours."""
    problems: dict[str, Terms] = field(default_factory=dict, hash=False)
    """The terms that differ from the contest's, by the id of a problem or of a folder of problems."""

    def terms(self, problem: str) -> Terms:
        """Gives a problem's own terms, or those of the nearest folder that has any, or else the contest's."""
        return _nearest(self.problems, problem) or Terms(self.opens, self.closes)

    def last_closing(self, problems: Iterable[str]) -> str:
        """Gives the time at which the last of these problems closes, or "" if one of them never does."""
        closings = [self.terms(problem).closes for problem in problems] or [self.closes]
        return max(closings) if all(closings) else ""

    def scores_on(self, kind: str, name: str) -> bool:
        """Says whether a device fits `gpu`. If several models do, `scoring_model` picks one."""
        if self.gpu.casefold() == "cpu":
            return kind == "cpu"
        return kind == "cuda" and bool(self.gpu) and _words(self.gpu) <= _words(name)

    def names_exactly(self, name: str) -> bool:
        """Says whether `gpu` is the whole name of a device, with or without its maker."""
        return _words(self.gpu) | {"nvidia"} == _words(name) | {"nvidia"}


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
    terms = _terms(file, found, Terms())
    return ContestSettings(
        title=" ".join(file.text(found, "title").split()),
        scoring=file.choice(found, "scoring", get_args(Scheme)) or "speed",
        gpu=file.text(found, "gpu"),
        opens=terms.opens,
        closes=terms.closes,
        organisers=tuple(name.removeprefix("@").casefold() for name in file.words(found, "organisers")),
        rank_unconfirmed=file.flag(found, "rank_unconfirmed"),
        introduction=file.text(found, "introduction"),
        link=_web_address(file, found, "link"),
        repository=_web_address(file, found, "repository"),
        bundled_problems="bundled_problems" not in found or file.flag(found, "bundled_problems"),
        hold_back="hold_back" not in found or file.flag(found, "hold_back"),
        entries_per_day=_count(file, found, "entries_per_day"),
        trials_per_day=_count(file, found, "trials_per_day"),
        problems=_terms_by_problem(file, found.get("problems"), terms, root),
    )


def _terms_by_problem(file: YamlFile, node: yaml.Node | None, contest: Terms, root: Path) -> dict[str, Terms]:
    by_problem: dict[str, Terms] = {}
    # A folder sorts before its problems, which inherit from it.
    for typed, value in sorted(file.mapping(node, "problems", None).items(), key=lambda item: item[0].rstrip("/")):
        name = typed.rstrip("/")
        if name in by_problem:
            file.fail(value, f"{name} is given twice.")
        _require_problem(file, value, name, root)
        found = file.mapping(value, name, keys_of(Terms))
        by_problem[name] = _terms(file, found, _nearest(by_problem, name) or contest)
    return by_problem


def _require_problem(file: YamlFile, node: yaml.Node, name: str, root: Path) -> None:
    """Refuses an unknown name, since a typing error would leave a problem without its deadline."""
    folders = (root / "problems", bundled_folder())
    if {"", ".", ".."} & set(name.split("/")) or not any(os.path.isdir(folder / name) for folder in folders):
        hint = suggestion(name, (problem for folder in folders for problem in problem_files_in(folder)))
        file.fail(node, f"there is no problem or folder of problems named {shortened(name, 60)!r}.{hint}")


def _nearest(by_problem: dict[str, Terms], name: str) -> Terms | None:
    while name and name not in by_problem:
        name = name.rpartition("/")[0]
    return by_problem.get(name)


def _terms(file: YamlFile, found: Nodes, inherited: Terms) -> Terms:
    opens, closes = _time(file, found, "opens", time.min), _time(file, found, "closes", time.max)
    weight = file.number(found, "weight") or inherited.weight
    terms = Terms(opens or inherited.opens, closes or inherited.closes, weight)
    if terms.closes and terms.closes <= terms.opens:
        dates = f"Here it opens at {terms.opens[:19]}Z and closes at {terms.closes[:19]}Z."
        file.fail(found["closes" if closes else "opens"], f"closes must come after opens. {dates}")
    if weight > MAX_WEIGHT:
        file.fail(found["weight"], f"weight must be at most {MAX_WEIGHT}, not {weight:g}.")
    return terms


def _count(file: YamlFile, found: Nodes, key: str) -> int | None:
    if (number := file.number(found, key)) is None:
        return None
    if not number.is_integer() or number > _MAX_COUNT:
        file.fail(found[key], f"{key} must be a whole number of at most {_MAX_COUNT:,}, not {number:g}.")
    return int(number)


def _web_address(file: YamlFile, found: Nodes, key: str) -> str:
    text = file.text(found, key)
    if text and not (_WEB_ADDRESS.fullmatch(text) and text.isprintable()):
        # The value is not quoted, since it may hold a token.
        file.fail(found[key], f"{key} must begin with https:// or http://, and hold no spaces and no user name.")
    return text


def _time(file: YamlFile, found: Nodes, key: str, time_of_day: time) -> str:
    text = file.text(found, key)
    try:
        return text and parse_time(text, time_of_day)
    except DateError as error:
        wanted = "like 2030-01-31 or 2030-01-31 18:00+08:00"
        file.fail(found[key], f"{key} must be {wanted}, not {shortened(text, 60)!r}. {error}")


def _words(name: str) -> set[str]:
    return set(re.split(r"[\s-]+", name.casefold()))
