"""Reduces C++ and CUDA to passages. It accepts any text."""

import re
from collections.abc import Iterable, Iterator

from judge.copies.tokens import NAME, NUMBER, STRING, Passage, without_calls

# Whatever opens also matches unclosed, so that no text is scanned twice.
_COMMENT_OR_STRING = re.compile(
    r"""(//[^\n]*+|/\*.*?(?:\*/|\Z))|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]|\\.)'""", re.DOTALL
)
_DIRECTIVE = re.compile(r"#[ \t]*+(\w*+)([^\n]*+)")
_TOKEN = re.compile(r"\.?\d(?:[eE][-+]|[\w.'])*+|\w++|::|->|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|[^\s$]")
_LANGUAGE = re.compile(
    r"auto|bool|break|case|char|class|const|constexpr|continue|do|double|else|enum|extern|false|for|if|inline|long"
    r"|nullptr|return|short|sizeof|static|struct|switch|template|true|typedef|typename|unsigned|using|void|volatile"
    r"|while|asm|(?:static|reinterpret)_cast|(?:float|u?int)[234]?|u?int\d\d?_t|size_t|dim3"
    r"|threadIdx|blockIdx|blockDim|gridDim|__(?:global|device|host|shared|constant|restrict|forceinline)__"
)
_LIBRARY_CALL = re.compile(
    r"(?:__)?(?:exp2?|log2?|log1p|tanh|r?sqrt|pow|erf|fabs|fmax|fmin|fma)f|min|max|make_float[234]"
    r"|__(?:syncthreads|syncwarp|ldg|ldcs|shfl\w*_sync)|atomic(?:Add|Max|Min|CAS)"
)
_LIBRARIES = frozenset({"torch", "at", "c10", "std", "cub", "thrust", "wmma"})
_CHECKS = frozenset({"TORCH_CHECK", "AT_ASSERTM", "assert", "static_assert", "printf"})
_IDIOMS = [
    (re.compile(pattern.replace("NAME", r"\$\S++")), word)
    for word, pattern in {
        " thread_index": r" (?:blockIdx \. NAME \* blockDim|blockDim \. NAME \* blockIdx) \. NAME \+ threadIdx \. NAME",
        " block_count": r" \( NAME(?: \. NAME \( \))? \+ (?:NAME - 0|0) \) / (?:NAME|0)",
        "": r" \. \$\.data_ptr(?: < \S++ >)? \( \)",
    }.items()
]


def native_tokens(text: str) -> Iterator[str]:
    code = _COMMENT_OR_STRING.sub(lambda found: " " if found[1] else STRING, text.replace("\\\n", ""))
    yield from _classified(_DIRECTIVE.sub("", code))
    for directive, rest in _DIRECTIVE.findall(code):
        if directive == "define":
            yield from ("{", *_classified(rest), "}")


def native_passages(tokens: Iterable[str]) -> Iterator[Passage]:
    """What has a body. Prototypes and the bindings for Python only repeat it."""
    passage: Passage = []
    depth = 0
    for token in tokens:
        if passage[-1:] != [token] or token not in (";", STRING):
            passage.append(token)
        if token == "{":
            depth += 1
        elif token == "}" and (depth := max(depth - 1, 0)) == 0:
            if passage[0] != f"{NAME}PYBIND11_MODULE":
                yield _with_idioms_as_words(passage)
            passage = []
        elif token == ";" and depth == 0:
            passage = []
    yield _with_idioms_as_words(passage if depth else [])


def _classified(code: str) -> Iterator[str]:
    words = ["", "", *without_calls(_TOKEN.findall(code), _CHECKS), ""]
    for owner, before, word, after in zip(words, words[1:], words[2:], words[3:], strict=False):
        if word[0].isdigit() or (word[1:2].isdigit() and word[0] == "."):
            yield NUMBER
        elif word == "::" or (after == "::" and word in _LIBRARIES) or (word == ";" and before == "{"):
            continue
        elif not word.isidentifier():
            yield word
        elif before in (".", "->"):
            yield f"{NAME}.{word}"
        elif (before == "::" and owner in _LIBRARIES) or (after == "(" and _LIBRARY_CALL.fullmatch(word)):
            yield f"_{word}"
        else:
            yield word if _LANGUAGE.fullmatch(word) else NAME + word


def _with_idioms_as_words(passage: Passage) -> Passage:
    """Everybody writes these alike, so each weighs one token at most."""
    text = " ".join(passage)
    for idiom, word in _IDIOMS:
        text = idiom.sub(word, text)
    return text.split()
