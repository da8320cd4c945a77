"""Foreign text in Markdown. It goes in code, since a host finds mentions and links even behind a backslash."""

import re
from collections.abc import Iterable, Sequence

from judge.common.text import printable

_HARMLESS = re.compile(r"[\w./-]+", re.ASCII)


def code(text: str) -> str:
    if _HARMLESS.fullmatch(text):
        return f"`{text}`"
    text = " ".join(_inert(text).split())
    ticks = _longer_than_its_backticks(text, 1)
    pad = " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def block(text: str) -> str:
    fence = _longer_than_its_backticks(text, 3)
    return f"{fence}text\n{_inert(text).strip(chr(10))}\n{fence}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A heading that ends in a colon is set to the right."""
    lines = [[heading.removesuffix(":") for heading in headings], ["--:" if h[-1] == ":" else "---" for h in headings]]
    # Renderers disagree on a backslash before an escaped bar.
    lines += [
        [cell.replace("\\|", "\\ |").replace("|", "\\|") if "|" in cell else cell for cell in row] for row in rows
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _inert(text: str) -> str:
    """A zero-width space ends a mention even for a host that searches the raw text."""
    return printable(text).replace("@", "@\u200b")


def _longer_than_its_backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
