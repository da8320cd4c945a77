"""Turns source into escaped, coloured HTML, with Pygments."""

import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from html import escape
from itertools import groupby
from pathlib import PurePosixPath
from typing import NoReturn

from markupsafe import Markup
from pygments.lexer import Lexer, inherit
from pygments.lexers.c_like import CudaLexer
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Whitespace, _TokenType

from judge.problems.entry_code import Code, code_of
from judge.problems.includes import NATIVE_SUFFIXES

# Pygments takes quadratic time on some text, such as `R"(` repeated: 8 KB take 0.16 s, and 256 KiB would take minutes.
MAX_PAGE_SECONDS = 5.0

_CSS_CLASSES = {
    Comment: "comment",
    Comment.Preproc: "keyword",
    Comment.PreprocFile: "string",
    Keyword: "keyword",
    Keyword.Constant: "number",
    Keyword.Reserved: "special",
    Keyword.Type: "type",
    Name.Builtin: "special",
    Name.Class: "type",
    Name.Decorator: "special",
    Name.Function: "call",
    Number: "number",
    Operator.Word: "keyword",
    String: "string",
}
_COLOUR_TAG = re.compile(rf'<i class="(?:{"|".join(_CSS_CLASSES.values())})">|</i>')
_LISTING = re.compile(r"<code>(.*?)</code>", re.DOTALL)
_PYTHON_STRING = r"""(?s)([ \t]*)([rRbBfFuU]{0,2}(\"\"\"|'''|"|'))((?:\\.|(?!\3)[^\\])*)\3"""
_LOOKS_LIKE_CUDA = re.compile(r"__global__|__device__|#(?:include|define|pragma)\b|::\w|[)\]];[ \t]*(?:\n|\Z)|\) ?\{\n")


class Highlighter:
    """Colours the files of one page. Those that do not fit in its time limit are shown without colours."""

    def __init__(self, earlier_page: str = "") -> None:
        # Colouring takes most of a build's time, so a rebuild takes the colours of unchanged text from the old page.
        self._earlier = {_COLOUR_TAG.sub("", html): html for html in _LISTING.findall(earlier_page)}
        self._deadline = time.process_time() + MAX_PAGE_SECONDS

    def html(self, name: str, text: str, is_main: bool) -> Markup:
        plain = escape(text)
        if plain in self._earlier:
            return Markup(self._earlier[plain])
        if (lexer := _lexer_for(name)) or is_main:
            with suppress(TimeoutError, RecursionError), _cpu_deadline(self._deadline):
                html = _coloured(lexer, text) if lexer and not is_main else _coloured_code(code_of(name, text), text)
                # Nothing in Pygments makes a rule pass on all that it matched.
                if _COLOUR_TAG.sub("", html) == plain:
                    return Markup(html)
        return Markup(plain)


def _string_tokens(lexer: Lexer, match: re.Match[str]) -> Iterator[tuple[int, _TokenType, str]]:
    """Splits a Python string into tokens, which are CUDA's if it holds CUDA."""
    indent, opening, closing, content = match.groups()
    yield match.start(), Whitespace, indent
    yield match.start(2), String, opening
    if _LOOKS_LIKE_CUDA.search(content):
        yield from ((match.start(4) + start, kind, text) for start, kind, text in _tokens(_CUDA, content))
    else:
        yield match.start(4), String, content
    yield match.end(4), String, closing


class _PythonWithCudaLexer(PythonLexer):
    tokens = {"root": [(_PYTHON_STRING, _string_tokens), inherit]}  # noqa: RUF012


_CUDA, _PYTHON = CudaLexer(), _PythonWithCudaLexer()


def _lexer_for(name: str) -> Lexer | None:
    suffix = PurePosixPath(name).suffix
    if suffix == ".py":
        return _PYTHON
    return _CUDA if suffix in NATIVE_SUFFIXES | {".ptx"} else None


def _tokens(lexer: Lexer, text: str) -> Iterator[tuple[int, _TokenType, str]]:
    """Splits text into tokens. Unlike `get_tokens`, it keeps a byte order mark and blank lines at either end."""
    position = 0
    # A `//` comment is only recognised with its line end, which is cut off again.
    for _, kind, value in lexer.get_tokens_unprocessed(text + "\n"):
        # Pygments marks no calls, and no definition with two words before its name, which every kernel has.
        is_call = kind is Name and text.startswith("(", position + len(value))
        yield position, Name.Function if is_call else kind, value[: len(text) - position]
        position += len(value)


def _coloured_code(code: Code, text: str) -> str:
    """Colours the code in a main file, and leaves any Markdown around it plain."""
    lines = re.split(r"(?<=\n)", text)
    block = range(len(lines)) if code.block is None else code.block
    before, inside, after = map("".join, (lines[: block.start], lines[block.start : block.stop], lines[block.stop :]))
    return escape(before) + _coloured(_PYTHON if code.language == "python" else _CUDA, inside) + escape(after)


def _coloured(lexer: Lexer, text: str) -> str:
    parts = []
    for css_class, tokens in groupby(_tokens(lexer, text), lambda token: _css_class(token[1])):
        html = escape("".join(value for _, _, value in tokens))
        parts.append(f'<i class="{css_class}">{html}</i>' if css_class and html else html)
    return "".join(parts)


@cache
def _css_class(kind: _TokenType | None) -> str:
    return (_CSS_CLASSES.get(kind) or _css_class(kind.parent)) if kind else ""


@contextmanager
def _cpu_deadline(deadline: float) -> Iterator[None]:
    """Raises `TimeoutError` when the process's CPU time reaches the deadline. Only a signal stops a regex midway."""

    def expire(*_: object) -> NoReturn:
        raise TimeoutError

    if (seconds := deadline - time.process_time()) <= 0:
        expire()
    previous = signal.signal(signal.SIGPROF, expire)
    try:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
