"""Reduces C++ and CUDA to passages of tokens. It accepts any text."""

from collections.abc import Iterable, Iterator

import regex

from judge.copies.tokens import LIBRARY, NAME, NUMBER, STRING, Passage, without_calls

# Whatever opens also matches unclosed, so that no text is scanned twice.
_COMMENT_OR_STRING = regex.compile(
    r"""(//[^\n]*+|/\*.*?(?:\*/|\Z))|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]|\\.)'""", regex.DOTALL
)
_DIRECTIVE = regex.compile(r"#[ \t]*+(\w*+)([^\n]*+)")
_TOKEN = regex.compile(r"\.?\d(?:[eE][-+]|[\w.'])*+|\w++|::|->|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|[^\s$`]")
# Not blockDim, gridDim or dim3: authors use those as names of their own.
_LANGUAGE = regex.compile(
    r"auto|bool|break|case|char|class|const|constexpr|continue|do|double|else|enum|extern|false|for|if|inline|long"
    r"|nullptr|return|short|sizeof|static|struct|switch|template|true|typedef|typename|unsigned|using|void|volatile"
    r"|while|asm|(?:static|reinterpret)_cast|(?:float|u?int)[234]?|u?int\d\d?_t|size_t"
    r"|threadIdx|blockIdx|__(?:global|device|host|shared|constant|restrict|forceinline)__"
)
_LIBRARY_CALL = regex.compile(
    r"(?:__)?(?:exp2?|log2?|log1p|tanh|r?sqrt|pow|erf|fabs|fmax|fmin|fma)f|min|max|make_float[234]"
    r"|__(?:syncthreads|syncwarp|ldg|ldcs|shfl\w*_sync)|atomic(?:Add|Max|Min|CAS)"
)
_LIBRARIES = frozenset({"torch", "at", "c10", "std", "cub", "thrust", "wmma"})
_CHECKS = frozenset({"TORCH_CHECK", "AT_ASSERTM", "assert", "static_assert", "printf"})
# A check that was left out leaves its semicolon, and a string may be cut in two.
_REDUNDANT_AFTER = {";": (";", "{", "}"), STRING: (STRING,)}
_ANY_NAME = r"\$\S++"
_FACTOR = rf"(?:\w++ \( )?(?:blockIdx|{_ANY_NAME}) \. {_ANY_NAME}(?: \))?"
_IDIOMS = {
    regex.compile(rf" {_FACTOR} \* {_FACTOR} \+ threadIdx \. {_ANY_NAME}"): " thread_index",
    regex.compile(
        rf" \( {_ANY_NAME}(?: \. {_ANY_NAME} \( \))? \+ (?:\S++ - )?0 \) / (?:{_ANY_NAME}|0)"
    ): " block_count",
    regex.compile(r" \. \$\.data_ptr(?: < \S++ >)? \( \)"): "",
}


def native_tokens(text: str) -> Iterator[str]:
    """Splits C++ or CUDA into tokens. Of the preprocessor's directives only macros are kept, each as its own body."""
    code = _COMMENT_OR_STRING.sub(lambda found: " " if found[1] else STRING, text.replace("\\\n", ""))
    yield from _classified(_DIRECTIVE.sub("", code))
    for directive, rest in _DIRECTIVE.findall(code):
        if directive == "define":
            yield from ("{", *_classified(rest), "}")


def native_passages(tokens: Iterable[str]) -> Iterator[Passage]:
    """Groups tokens into definitions. It drops prototypes and Python bindings, which only repeat those."""
    passage: Passage = []
    depth = 0
    for token in tokens:
        if passage and passage[-1] in _REDUNDANT_AFTER.get(token, ()):
            continue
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
        elif word == "::" or (after == "::" and word in _LIBRARIES):
            continue
        elif not word.isidentifier():
            yield word
        elif before in (".", "->"):
            yield f"{NAME}.{word}"
        elif (before == "::" and owner in _LIBRARIES) or (after == "(" and _LIBRARY_CALL.fullmatch(word)):
            yield LIBRARY + word
        else:
            yield word if _LANGUAGE.fullmatch(word) else NAME + word


def _with_idioms_as_words(passage: Passage) -> Passage:
    """Shrinks common idioms, such as the global thread index, to one token or none: everybody writes them alike."""
    text = " ".join(passage)
    for idiom, word in _IDIOMS.items():
        text = idiom.sub(word, text)
    return text.split()
