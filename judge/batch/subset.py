"""Picks the problems that `--problems` names."""

import re
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from judge.common.errors import UsageError
from judge.common.text import suggestion
from judge.problems.contest import matching_id, tidy_id

ATTEMPTED = "attempted"
_RANGE = re.compile(r"(.*/)(\d{1,9})-(\d{1,9})")
_NUMBERED = re.compile(r"(.*/)(\d{1,9})")


def chosen_problems(given: str | Iterable[str], known: Collection[str], attempted: Collection[str]) -> set[str]:
    """Gives the ids in `known` that `given` names, or all of them if it is empty.

    Each text is a list with commas between its items. An item is an id, a folder of ids such as `level1`, a range such
    as `level1/1-20`, a pattern such as `S1/s*`, `attempted` for the problems that have entries, or `@FILE` for the
    items in a file.
    """
    texts = [given] if isinstance(given, str) else list(given)
    if not texts:
        return set(known)
    chosen: set[str] = set()
    for item in _items(texts):
        if not (matches := _matches(item, known) or (attempted if item == ATTEMPTED else ())):
            hint = suggestion(item, known) or (f" The ids here look like {min(known)}." if known else "")
            raise UsageError(f"No problem matches {item!r}.{hint}")
        chosen.update(matches)
    if not chosen:
        raise UsageError("The list of problems is empty. Name at least one, or leave it out to score them all.")
    return chosen


def natural_order(problem: str) -> list[tuple[int, str]]:
    """Gives a sort key that puts level1/2 before level1/10."""
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", problem)
    return [(int(number), "") if number else (-1, text.casefold()) for number, text in parts]


def _items(texts: list[str]) -> Iterator[str]:
    for item in _split(texts):
        if not item.startswith("@"):
            yield item
            continue
        try:
            lines = Path(item[1:]).expanduser().read_text("utf-8-sig", "replace").splitlines()
        except OSError as error:
            raise UsageError(f"Cannot read the list of problems in {item[1:]}: {error.strerror}.") from None
        yield from _split(line.partition("#")[0] for line in lines)


def _split(texts: Iterable[str]) -> Iterator[str]:
    return filter(None, (item.strip() for text in texts for item in text.split(",")))


def _matches(item: str, known: Collection[str]) -> Collection[str]:
    if exact := matching_id(item, list(known)):
        return [exact]
    wanted = tidy_id(item).casefold()
    if span := _RANGE.fullmatch(wanted):
        numbered = ((each, _NUMBERED.fullmatch(each.casefold())) for each in known)
        numbers = range(int(span[2]), int(span[3]) + 1)
        return [each for each, parts in numbered if parts and parts[1] == span[1] and int(parts[2]) in numbers]
    return [each for each in known if fnmatchcase(each.casefold(), wanted) or each.casefold().startswith(f"{wanted}/")]
