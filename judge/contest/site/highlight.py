"""Turns source into escaped, coloured HTML.

Pygments takes about 18 ms for an entry, which is minutes for a large contest. So one pattern splits the text into
tokens, and Pygments is asked about each distinct word once.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import PurePosixPath

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers.c_like import CudaLexer
from pygments.lexers.python import PythonLexer
from pygments.token import Keyword, Name, Operator, _TokenType

from judge.problems.entry_code import Code, code_of
from judge.problems.includes import NATIVE_SUFFIXES

_CSS_CLASSES = {
    Keyword: "keyword",
    Keyword.Constant: "number",
    Keyword.Reserved: "special",
    Keyword.Type: "type",
    Name.Builtin: "special",
    Operator.Word: "keyword",
}
_MOST_REMEMBERED, _LONGEST_REMEMBERED, _LONGEST_KEYWORD = 50_000, 100, 24

# No pattern can fail after its first characters, so none backtracks, and splitting takes linear time.
_WORD = r"\.?[^\W\d]\w*\(?"
_NUMBER = r"\d(?:[eE][-+]|[\w.]|'(?=\w{3}))*"
_QUOTED = r""""(?:[^"\\\n]+|\\.)*"?|'(?:[^'\\\n]+|\\.)*'?"""
_TRIPLE_QUOTED = "|".join(rf"{q * 3}(?:[^{q}\\]+|\\.|{q}(?!{q * 2}))*(?:{q * 3})?" for q in "\"'")
_PREFIX = "[rRbBfFuU]{0,2}"
_PYTHON_STRING = re.compile(rf"({_PREFIX}(\"\"\"|'''|[\"']))(.*)", re.DOTALL)
_LOOKS_LIKE_CUDA = re.compile(r"__global__|__device__|#(?:include|define|pragma)\b|::\w|[)\]];[ \t]*(?:\n|\Z)|\) ?\{\n")


class Highlighter:
    def html(self, name: str, text: str, is_main: bool) -> Markup:
        """Colours a file by its name. An entry's main file may also be Markdown with a code block."""
        suffix = PurePosixPath(name).suffix
        if is_main:
            return Markup(_coloured_code(code_of(name, text), text))
        if suffix == ".py":
            return Markup(_PYTHON.html(text))
        return Markup(_CUDA.html(text) if suffix in NATIVE_SUFFIXES | {".ptx"} else escape(text))


class _Language(dict[str, str]):
    """Maps each token to its HTML. Most tokens recur, and then cost one look-up."""

    def __init__(self, lexer: Lexer, plain: str, tokens: Sequence[tuple[str, str]]) -> None:
        """`plain` matches text that has no colour. Each of `tokens` is a CSS class, or `word`, and a pattern."""
        self._lexer = lexer
        self._split = re.compile("|".join([plain, *(pattern for _, pattern in tokens), "."]), re.DOTALL).findall
        self._match = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in tokens), re.DOTALL).match

    def html(self, text: str) -> str:
        return "".join(map(self.__getitem__, self._split(text)))

    def __missing__(self, token: str) -> str:
        html = self._token_html(token)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(token) <= _LONGEST_REMEMBERED:
            self[token] = html
        return html

    def _token_html(self, token: str) -> str:
        kind = (match := self._match(token)) and match.lastgroup
        if kind == "word":
            return self._word_html(token)
        if kind == "string" and self is _PYTHON and (parts := _PYTHON_STRING.match(token)):
            opening, quote, rest = parts.groups()
            if _LOOKS_LIKE_CUDA.search(code := rest.removesuffix(quote)):
                return _tagged(kind, opening) + _CUDA.html(code) + _tagged(kind, rest[len(code) :])
        return _tagged(kind or "", token)

    def _word_html(self, token: str) -> str:
        """Colours a name, which may have a dot before it and a parenthesis after it."""
        dot, name, parenthesis = token.partition(token.strip(".("))
        css_class = ""
        if not dot and len(name) <= _LONGEST_KEYWORD:
            # `def` is a keyword only before a space, and `match` is none before a parenthesis.
            tokens = self._lexer.get_tokens_unprocessed(f"{name} )")
            css_class = _css_class(next(kind for _, kind, text in tokens if text))
        return dot + _tagged(css_class or ("call" if parenthesis else ""), name) + parenthesis


_PYTHON = _Language(
    PythonLexer(),
    r"""[^\w"'#@.]+""",
    [
        ("string", rf"{_PREFIX}(?:{_TRIPLE_QUOTED}|{_QUOTED})"),
        ("word", _WORD),
        ("number", _NUMBER),
        ("comment", r"#[^\n]*"),
        ("special", r"@[\w.]+"),
    ],
)
_CUDA = _Language(
    CudaLexer(),
    r"""[^\w"'#/.]+""",
    [
        ("word", _WORD),
        ("number", _NUMBER),
        ("comment", r"//[^\n]*|/\*.*?(?:\*/|\Z)"),
        ("string", _QUOTED),
        ("keyword", r"#[ \t]*\w+"),
    ],
)


def _coloured_code(code: Code, text: str) -> str:
    """Colours the code in a main file, and leaves any Markdown around it plain."""
    language = _PYTHON if code.language == "python" else _CUDA
    if (block := code.block) is None:
        return language.html(text)
    lines = re.split(r"(?<=\n)", text)
    before, inside, after = map("".join, (lines[: block.start], lines[block.start : block.stop], lines[block.stop :]))
    return escape(before) + language.html(inside) + escape(after)


def _tagged(css_class: str, text: str) -> str:
    return f'<i class="{css_class}">{escape(text)}</i>' if css_class and text else escape(text)


@cache
def _css_class(kind: _TokenType | None) -> str:
    return (_CSS_CLASSES.get(kind) or _css_class(kind.parent)) if kind else ""
