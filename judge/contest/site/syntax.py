"""Just enough of Python and CUDA C++ to colour them. Every pattern takes linear time, and loses no character."""

import keyword
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Syntax:
    token: re.Pattern[str]
    kind: re.Pattern[str]
    """Matches the start of a token, in the group that is named for its kind."""


def _one_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})\b"


def _syntax(tokens: list[str], **openings: str) -> Syntax:
    kinds = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in openings.items())
    return Syntax(re.compile("|".join([*tokens, "."]), re.DOTALL), re.compile(kinds))


_NAME = r"[^\W\d]\w*\(?"
_NUMBER = r"\d(?:[eE][-+]|[\w.]|'(?=\w{3}))*+"
_QUOTED = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
_TRIPLE_QUOTED = "|".join(rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'")
_PREFIX = "[rRbBfFuU]{0,2}"

PYTHON = _syntax(
    [r"""[^\w"'#@]+""", rf"{_PREFIX}(?:{_TRIPLE_QUOTED}|{_QUOTED})", _NAME, _NUMBER, r"#[^\n]*", r"@[\w.]+"],
    comment="#",
    string=f"{_PREFIX}[\"']",
    number=r"\d|" + _one_of("True False None"),
    keyword=_one_of(" ".join(keyword.kwlist)),
    special=r"@\w|self\b",
    call=r"\w+\(",
)

CUDA = _syntax(
    [
        r"""[^\w"'#/<>]+""",
        _NAME,
        _NUMBER,
        r"//[^\n]*|/\*.*?(?:\*/|\Z)",
        _QUOTED,
        r"#[ \t]*\w+(?:(?<=include)[ \t]*<[\w./]+>)?",
        "<<<|>>>",
    ],
    comment="/[/*]",
    string="[\"']",
    number=r"\d|" + _one_of("true false nullptr NULL"),
    keyword=r"#.|"
    + _one_of(
        "alignas alignof asm break case catch class const const_cast constexpr continue decltype default delete do "
        "else enum explicit extern for goto if inline namespace new noexcept operator private protected public "
        "register reinterpret_cast return sizeof static static_assert static_cast struct switch template this throw "
        "try typedef typename union using virtual volatile while"
    ),
    type=_one_of(
        r"auto bool void signed unsigned dim3 Tensor (?:u?(?:char|short|int|long|longlong)|float|double)[1-4]? "
        r"(?:__)?half2? (?:__)?nv_bfloat162? \w+_t"
    ),
    special=r"<<<|>>>|__\w|" + _one_of("threadIdx blockIdx blockDim gridDim warpSize"),
    call=r"\w+\(",
)

PYTHON_STRING = re.compile(rf"({_PREFIX}(\"\"\"|'''|[\"']))(.*)", re.DOTALL)
LOOKS_LIKE_CUDA = re.compile(r"__global__|__device__|#(?:include|define|pragma)\b|::\w|[)\]];[ \t]*(?:\n|\Z)|\) ?\{\n")
