"""Reads the names of a class from a CSV file, as spreadsheets save it."""

import csv
import io
from pathlib import Path

from judge.common.errors import UsageError
from judge.problems.decoding import decode_text
from judge.server.tokens import checked_name

_COLUMN, _SEPARATORS = "name", ",;\t"


def read_roster(path: Path) -> list[str]:
    """Gives the names in the column `name`. Two people of one name are refused, since they would share a token."""
    try:
        text = decode_text(path.read_bytes()).lstrip()
        separator = max(_SEPARATORS, key=text.partition("\n")[0].count)
        headings, *rows = [*csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)] or [[]]
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except csv.Error as error:
        raise UsageError(f"{path} is not a CSV file: {error}.") from None
    headings = [heading.strip().casefold() for heading in headings]
    if _COLUMN not in headings:
        raise UsageError(f"{path} must be a CSV file whose first line has the heading `{_COLUMN}`.")
    names: dict[str, str] = {}
    for number, row in enumerate(rows, 2):
        if not "".join(row).strip():
            continue
        try:
            if "".join(row[len(headings) :]).strip():
                raise UsageError(f"It has more cells than the headings. Put a name with {separator!r} in quotes.")
            name = checked_name(dict(zip(headings, row, strict=False)).get(_COLUMN, ""))
            if name.casefold() in names:
                raise UsageError(f"{name} is there twice. Give each person a name of their own.")
        except UsageError as error:
            raise UsageError(f"{path}, row {number}: {error}") from None
        names[name.casefold()] = name
    if not names:
        raise UsageError(f"{path} has no names below its heading.")
    return list(names.values())
