"""Links the places that a message names, such as `kernel.cu:12`, to the lines of the source on the same page."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape

from judge.common.text import visible
from judge.contest.site.listings import Listing

# As the judge, nvcc and a Python traceback write a line's number after the file's name.
_LINE = r"""(?::|\(|", line )(?P<line>[0-9]{1,6})(?![0-9])\)?"""


def with_line_links(message: str, files: Sequence[Listing]) -> Markup:
    """Escapes a message, and makes a link of each place in it that the page shows."""
    text, shown = visible(message), {visible(file.name): file for file in files if file.lines}
    if not (text and shown):
        return escape(text)
    # A message names a file with the folder that it had when it was judged.
    places = re.finditer(rf"(?<![\w.-])(?P<name>{'|'.join(map(re.escape, shown))}){_LINE}", text)
    parts: list[str] = []
    done = 0
    for place in places:
        file, line = shown[place["name"]], int(place["line"])
        if 1 <= line <= file.lines:
            parts += [text[done : place.start()], Markup('<a href="#{}{}">{}</a>').format(file.anchor, line, place[0])]
            done = place.end()
    return Markup().join([*parts, text[done:]])
