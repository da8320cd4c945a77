"""Prepares the files of an entry or a reference for a page, each shown or summarised."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from markupsafe import Markup

from judge.common.text import visible
from judge.contest.site.highlight import Highlighter
from judge.problems.sources import Sources

MAX_FILE_BYTES = 256 * 2**10
MAX_PAGE_BYTES = 2**20
MAX_LINES = 10_000


@dataclass(frozen=True)
class Listing:
    name: str
    size: int
    lines: int = 0
    html: Markup | None = None
    why_not_shown: str = ""
    anchor: str = "L"
    """With a line's number after it, this is the line's id on the page."""

    @property
    def line_numbers(self) -> Markup:
        return _line_numbers(self.anchor, self.lines)


def listings(sources: Sources, highlighter: Highlighter, prefix: str = "") -> Iterator[Listing]:
    """Prepares the files, the main one first. `prefix` keeps their lines' ids apart from others on the page."""
    bytes_left = MAX_PAGE_BYTES
    for number, name in enumerate(sorted(sources.files, key=lambda name: (name != sources.main, name)), 1):
        content = sources.files[name]
        if (text := _text(content)) is None:
            yield Listing(name, len(content), why_not_shown="binary")
        elif len(content) > min(bytes_left, MAX_FILE_BYTES) or text.count("\n") >= MAX_LINES:
            yield Listing(name, len(content), why_not_shown="too large")
        else:
            bytes_left -= len(content)
            text = visible(text).removesuffix("\n")
            html = highlighter.html(name, text, name == sources.main)
            anchor = f"{prefix}L" if number == 1 else f"{prefix}file{number}-L"
            yield Listing(name, len(content), text.count("\n") + 1, html, anchor=anchor)


@lru_cache(maxsize=256)
def _line_numbers(anchor: str, lines: int) -> Markup:
    # Out of the tab order, or a keyboard would have to pass every line.
    links = (f'<a id="{anchor}{n}" href="#{anchor}{n}" tabindex="-1">{n}</a>' for n in range(1, lines + 1))
    return Markup("\n".join(links))


def _text(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
