"""Reads the names of a class from a CSV file, as spreadsheets save it."""

import csv
import io
import re
from json import detect_encoding
from pathlib import Path

from judge.common.errors import UsageError
from judge.server.tokens import checked_name

_COLUMN, _SEPARATORS = "name", ",;\t"
# A title or Excel's `sep=;` may come before this line.
_HEADINGS = re.compile(
    r'^(.*[,;\t])?[^\S\n]*"?[^\S\n]*name[^\S\n]*"?[^\S\n]*([,;\t].*)?$', re.IGNORECASE | re.MULTILINE
)


def read_roster(path: Path, encoding: str | None = None) -> list[str]:
    """Gives the names in the column `name`. Two people of one name are refused, since they would share a token."""
    try:
        raw = path.read_bytes()
        # Unicode unless told otherwise: many names are valid both in GBK and in Windows-1252, as other letters.
        text = io.TextIOWrapper(io.BytesIO(raw), encoding or detect_encoding(raw)).read().lstrip("\ufeff")
        if not (heading_line := _HEADINGS.search(text)):
            raise UsageError(f"{path} must be a CSV file with the heading `{_COLUMN}` above the names.")
        above, table = text[: heading_line.start()], text[heading_line.start() :]
        separator = max(_SEPARATORS, key=heading_line[0].count)
        headings, *rows = csv.reader(io.StringIO(table), delimiter=separator, skipinitialspace=True)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise UsageError(
            f"{path} is not in {encoding or 'UTF-8'}. Save it as CSV UTF-8, or name its encoding, as in "
            "--encoding gbk (Chinese) or --encoding cp1252 (Western European)."
        ) from None
    except LookupError:
        raise UsageError(f"There is no encoding named {encoding}.") from None
    except csv.Error as error:
        raise UsageError(f"{path} is not a CSV file: {error}.") from None
    headings = [heading.strip().casefold() for heading in headings]
    names: dict[str, str] = {}
    for number, row in enumerate(rows, above.count("\n") + 2):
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
