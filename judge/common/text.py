"""Text for people."""

import re
from collections.abc import Iterable
from enum import Enum

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*):(?=:)|##\[", re.MULTILINE)


class TextEnum(str, Enum):
    """An enumeration whose members are their text, like `StrEnum`, which Python 3.10 lacks."""

    def __str__(self) -> str:
        return str(self.value)


def visible(text: str) -> str:
    """Spells out what could hide or reorder text, or steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def printable(text: str) -> str:
    """Escapes what `visible` does, and what CI would take for a command, such as a C++ line that starts with `::`."""
    text = visible(text)
    if "::" not in text and "##[" not in text:
        return text
    return _WORKFLOW_COMMAND.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):x}", text)


def shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} [… {len(text) - 2 * half:,} characters …] {text[-half:]}"


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def size_text(size: float) -> str:
    return f"{size / 2**30:.1f} GiB" if size >= 2**30 else f"{size / 2**20:.0f} MiB"


def time_text(microseconds: float, like: float | None = None) -> str:
    """Formats a time in the unit that suits `like`, or else the time itself."""
    size = microseconds if like is None else like
    unit, scale = ("µs", 1.0) if size < 1e4 else ("ms", 1e3) if size < 1e7 else ("s", 1e6)
    return f"{microseconds / scale:,.{2 if size / scale < 1000 else 0}f} {unit}"


def suggestion(wanted: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """Gives a sentence that suggests the nearest of `known`, or "" when none is near."""
    import difflib  # Here, since every command loads this module.

    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(wanted.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean {by_folded[near[0]]}?" if near else ""
