"""Finds an entry's `forward` in C++ or CUDA text, and writes the signature that it must have."""

from collections.abc import Iterable

import regex

TENSOR = "torch::Tensor"
NUMBER_TYPES = {"bool": "bool", "int": "int64_t", "float": "double"}
"""The C++ type for each of Python's, by name."""

# Whatever opens also matches unclosed, so that no text is scanned twice.
_COMMENT_OR_STRING = regex.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|\bR"(\w{0,16})\(.*?(?:\)\1"|\Z)|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]|\\.)'""",
    regex.DOTALL,
)
_DEFINITION = regex.compile(
    r"(?<![:.])(?<!->)\bforward\s*+\(((?:[^(){};]++|\([^(){};]*+\)|\{\s*+\})*+)\)[\w\s:<>,-]*+\{"
)
_BINDING = regex.compile(r'\bdef\s*+\(\s*+"forward"')
_CUDA = regex.compile(r"\b__(?:global|device)__\b|<<<|#\s*+include\s*+<(?:cu(?:da|dnn|b|rand|fft)|(?:ATen|c10)/cuda/)")
_KEYWORDS = regex.compile(
    r"auto|bool|case|char|const|default|delete|do|double|float|int|long|new|operator|short|signed|static|switch"
    r"|template|this|union|unsigned|void"
)


def bare_code(text: str) -> str:
    """Removes the comments and the strings, except for the string "forward", which a binding needs."""
    return _COMMENT_OR_STRING.sub(lambda found: found[0] if found[0] == '"forward"' else " ", text)


def forward_parameters(text: str) -> str | None:
    """Gives what stands between the parentheses of the last definition of `forward`, or None if there is none."""
    found: list[str] = _DEFINITION.findall(bare_code(text))
    return " ".join(found[-1].split()) if found else None


def binds_forward(text: str) -> bool:
    return bool(_BINDING.search(bare_code(text)))


def has_forward(text: str) -> bool:
    return forward_parameters(text) is not None or binds_forward(text)


def uses_cuda(text: str) -> bool:
    return bool(_CUDA.search(bare_code(text)))


def identifier(name: str) -> str:
    """Turns a parameter's name or a key of a `state_dict` into a C++ name."""
    word = regex.sub(r"\W|^(?=\d)", "_", name)
    return f"{word}_" if _KEYWORDS.fullmatch(word) else word


def signature(result: str, parameters: Iterable[tuple[str, str]]) -> str:
    """Writes the head of `forward`, given the type and the name of each parameter."""
    declared: dict[str, str] = {}
    for kind, name in parameters:
        word = identifier(name)
        while word in declared:
            word += "_"
        declared[word] = f"{kind} {word}"
    return f"{result} forward({', '.join(declared.values())})"
