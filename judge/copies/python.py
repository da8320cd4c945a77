"""Reduces Python to passages, and finds the C++ in its strings.

It does without `ast`, which refuses some texts, takes quadratic time on others, and differs between versions.
"""

import keyword
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from judge.copies.tokens import LIBRARY, NAME, NUMBER, STRING, Passage, without_calls

# Whatever opens also matches unclosed, so that no text is scanned twice.
_TOKEN = regex.compile(
    r"""\#[^\n]*+ | \\\n | \n[ \t]*+
    | (?i:[rbfu]{0,2}) (?: "{3} (?:[^"\\]++|\\.|"(?!""))*+ (?:"{3})? | " (?:[^"\\\n]++|\\.)*+ "?
                         | '{3} (?:[^'\\]++|\\.|'(?!''))*+ (?:'{3})? | ' (?:[^'\\\n]++|\\.)*+ '? )
    | \.?\d(?:[eE][-+]|[\w.])*+ | \w++ | -> | \*\* | // | [-+*/%&|^<>=!]= | [^\s$`]""",
    regex.VERBOSE | regex.DOTALL,
)
_STRING_START = regex.compile(r"""(\w{0,2})("{3}|'{3}|"|')""")
_ESCAPE = regex.compile(r"\\(.)", regex.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": " ", "\n": ""}
_FIELD = regex.compile(r"(\{)\{|(\})\}|\{[^{}]*+\}")
_SIGN_OF_CODE = regex.compile(r"[;{}]")
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_LIBRARIES = frozenset({"torch", "triton", "math", "numpy"})
_MAX_LIBRARY_NAME = 40
_IGNORED_STATEMENTS = frozenset({"import", "from", "assert", "raise", "print", "pass", "super"})
_BUILDS = frozenset({f"{LIBRARY}load_inline", f"{LIBRARY}load"})


@dataclass
class _Statement:
    indent: int
    words: list[str]


def read_python(text: str) -> tuple[list[Passage], list[str]]:
    """Splits Python source into passages, and also gives the strings in it that look like C++."""
    statements = list(_statements(text))
    libraries = dict(pair for statement in statements for pair in _imported(statement.words))
    passages: list[Passage] = []
    embedded: list[str] = []
    function_indent = None
    for statement in statements:
        if statement.words[0] in _IGNORED_STATEMENTS or all(map(_STRING_START.match, statement.words)):
            continue
        if statement.words[0] == "def":
            function_indent = statement.indent
        elif function_indent is not None and statement.indent <= function_indent:
            function_indent = None
        if function_indent in (None, statement.indent):
            passages.append([])
        passages[-1] += without_calls(_classified(statement.words, libraries), _BUILDS)
        if statement.words[-1] != ":":  # A body may stand on its header's line.
            passages[-1].append(";")
        embedded += filter(_SIGN_OF_CODE.search, _joined_strings(statement.words))
    return passages, embedded


def _statements(text: str) -> Iterator[_Statement]:
    statement, depth = _Statement(0, []), 0
    for word in _TOKEN.findall(text + "\n"):
        if depth == 0 and word[0] in "\n;":
            if statement.words:
                yield statement
            statement = _Statement(statement.indent if word == ";" else len(word) - 1, [])
        elif word[0] not in "\n#\\":
            statement.words.append(word)
            depth = max(depth + (word in _OPENERS) - (word in _CLOSERS), 0)
    if statement.words:
        yield statement


def _imported(words: list[str]) -> Iterator[tuple[str, str]]:
    """Yields each name that an import may bind to a part of a library, with that part's own name."""
    if "import" in words and words[0] in ("import", "from") and _LIBRARIES.intersection(words[1:2]):
        for place in range(words.index("import") + 1, len(words)):
            word, before = words[place], words[place - 1]
            if word.isidentifier() and word != "as" and before != ".":
                # Cut, because every use of a short alias repeats it.
                yield word, (words[place - 2] if before == "as" else word)[:_MAX_LIBRARY_NAME]


def _classified(words: list[str], libraries: dict[str, str]) -> list[str]:
    tokens: list[str] = []
    depth = 0
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        depth += (word in _OPENERS) - (word in _CLOSERS)
        if _STRING_START.match(word):
            if tokens[-2:] == [STRING, "+"]:
                tokens.pop()
            elif tokens[-1:] != [STRING]:
                tokens.append(STRING)
        elif word.lstrip(".")[:1].isdigit():
            tokens.append(NUMBER)
        elif not word.isidentifier() or keyword.iskeyword(word):
            tokens.append(word)
        elif before == "." and len(tokens) > 1:
            owner = tokens[-2]
            # `self.weight` can be renamed and `conv.weight` not, so they are two names.
            tokens[-2:] = [LIBRARY + word] if owner[0] == LIBRARY else [owner, f"{NAME}{hash(owner)}.{word}"]
        elif after == "=" and depth:
            tokens.append("keyword")
        else:
            tokens.append(LIBRARY + libraries[word] if word in libraries else NAME + word)
    return tokens


def _joined_strings(words: list[str]) -> Iterator[str]:
    """Joins the strings of a sum or a list. What is computed between two of them counts as a number."""
    pieces: list[str] = []
    gap: list[str] = []
    for word in words:
        if not (start := _STRING_START.match(word)):
            gap.append(word)
            continue
        if gap == [","]:
            pieces.append("\n")
        elif len(gap) > 2 and gap[0] == gap[-1] == "+":
            pieces.append(NUMBER)
        elif gap not in ([], ["+"]):
            yield "".join(pieces)
            pieces = []
        pieces.append(_content(word[start.end() :].removesuffix(start[2]), start[1].lower()))
        gap = []
    yield "".join(pieces)


def _content(text: str, prefix: str) -> str:
    if "r" not in prefix:
        text = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text)
    if "f" in prefix:
        text = _FIELD.sub(lambda field: field[1] or field[2] or NUMBER, text)
    return text
