"""Source as escaped, coloured HTML. Pygments is too slow for thousands of entries, and sees no CUDA in a string."""

from collections.abc import Callable
from pathlib import PurePosixPath

from markupsafe import Markup, escape

from judge.contest.site.syntax import CUDA, LOOKS_LIKE_CUDA, PYTHON, PYTHON_STRING, Syntax
from judge.workspace.includes import NATIVE_SUFFIXES

Paint = Callable[[str, str], str]
"""Takes a token's kind and its text, and gives escaped HTML."""
_MAX_REMEMBERED = 50_000
_MAX_REMEMBERED_LENGTH = 100


class Highlighter:
    def __init__(self, paint: Paint) -> None:
        self._cuda = _Language(CUDA, paint)
        self._python = _Language(PYTHON, paint, embedded=self._cuda)

    def html(self, name: str, text: str, is_main: bool) -> Markup:
        suffix = PurePosixPath(name).suffix
        if is_main or suffix == ".py":
            return Markup(self._python.html(text))
        return Markup(self._cuda.html(text)) if suffix in NATIVE_SUFFIXES | {".ptx"} else escape(text)


class _Language(dict[str, str]):
    """The HTML of each token. Most tokens recur, and then cost one look-up and no Python code."""

    def __init__(self, syntax: Syntax, paint: Paint, embedded: "_Language | None" = None) -> None:
        self._syntax, self._paint, self._embedded = syntax, paint, embedded

    def html(self, text: str) -> str:
        return "".join(map(self.__getitem__, self._syntax.token.findall(text)))

    def __missing__(self, token: str) -> str:
        html = self._token_html(token)
        if len(self) >= _MAX_REMEMBERED:
            self.clear()
        if len(token) <= _MAX_REMEMBERED_LENGTH:
            self[token] = html
        return html

    def _token_html(self, token: str) -> str:
        kind = next((kind for opening, kind in self._syntax.openings if opening.match(token)), None)
        if kind is None:
            return str(escape(token))
        if kind == "string" and self._embedded is not None and (parts := PYTHON_STRING.match(token)):
            opening, quote, rest = parts.groups()
            code = rest.removesuffix(quote)
            if LOOKS_LIKE_CUDA.search(code):
                pieces = self._paint(kind, opening), self._embedded.html(code), self._paint(kind, rest[len(code) :])
                return "".join(pieces)
        if token.endswith("(") and kind not in ("string", "comment"):
            return f"{self._paint(kind, token[:-1])}("
        return self._paint(kind, token)
