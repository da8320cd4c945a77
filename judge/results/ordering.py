"""Puts names in the order that people expect."""

import re

_DIGITS = re.compile(r"([0-9]+)")


def natural_key(name: str) -> tuple[list[tuple[int, str]], str]:
    """Gives a key that sorts numbers by their value, so that `week2` comes before `week10`."""
    parts = _DIGITS.split(name.casefold())
    # By length and then by digits, since `int` refuses very long numbers.
    return [(len(part.lstrip("0")), part.lstrip("0")) if n % 2 else (0, part) for n, part in enumerate(parts)], name
