"""Source as escaped, coloured HTML. Pygments is too slow for thousands of entries, and sees no CUDA in a string."""

from collections.abc import Callable
from html import escape
from pathlib import PurePosixPath

from markupsafe import Markup

from judge.contest.site.syntax import CUDA, LOOKS_LIKE_CUDA, PYTHON, PYTHON_STRING, Syntax
from judge.workspace.includes import NATIVE_SUFFIXES

TokenMacro = Callable[[str, str], Markup]
"""Takes a token's kind and its text."""
_MAX_REMEMBERED = 50_000
_MAX_REMEMBERED_LENGTH = 100


class Highlighter:
    def __init__(self, macro: TokenMacro) -> None:
        self._cuda = _Language(CUDA, macro)
        self._python = _Language(PYTHON, macro, embedded=self._cuda)

    def html(self, name: str, text: str, is_main: bool) -> Markup:
        suffix = PurePosixPath(name).suffix
        if is_main or suffix == ".py":
            return Markup(self._python.html(text))
        return Markup(self._cuda.html(text) if suffix in NATIVE_SUFFIXES | {".ptx"} else escape(text))


class _Language(dict[str, str]):
    """The HTML of each token. Most tokens recur, and then cost one look-up and no Python code."""

    def __init__(self, syntax: Syntax, macro: TokenMacro, embedded: "_Language | None" = None) -> None:
        self._syntax, self._embedded = syntax, embedded
        self._formats = {kind: str(macro(kind, "%s")) for kind in syntax.kind.groupindex}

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
        if not (match := self._syntax.kind.match(token)) or not (kind := match.lastgroup):
            return escape(token)
        form = self._formats[kind]
        if kind == "string" and self._embedded is not None and (parts := PYTHON_STRING.match(token)):
            opening, quote, rest = parts.groups()
            code = rest.removesuffix(quote)
            if LOOKS_LIKE_CUDA.search(code):
                return form % escape(opening) + self._embedded.html(code) + form % escape(rest[len(code) :])
        if token.endswith("(") and kind not in ("string", "comment"):
            return form % escape(token[:-1]) + "("
        return form % escape(token)
