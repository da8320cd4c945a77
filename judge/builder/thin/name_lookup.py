"""Tells whether an unqualified name means the same with the thin headers as with torch's own.

Words like `stride` and `forward` are all over torch's headers, but inside namespaces that the entry does not search.
"""

import re
from collections import Counter

from judge.builder.thin.preprocessing import Preprocessed

_DIRECTIVE_OR_LITERAL = re.compile(r"""#.*|"(?<=R")(\w*)\([\s\S]*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_UP_TO_A_BRACE = re.compile(r"([^{}]*)([{}]?)")
# The names in an inline or unnamed namespace are found from outside it.
_OPENS_NAMESPACE = re.compile(r"(?<!inline )\bnamespace (?!__attribute__)(\w+)[^;=]*$")
_OPENS_STRUCT = re.compile(r"\bstruct( \w+)?$")
_USES_NAMESPACE = re.compile(r"\busing (namespace|enum)\b")
_DERIVED_CLASS = re.compile(r"\b(?:class|struct)\b[^;{}]*:[^;{}]*\{")


def is_looked_up_alike(name: str, stock: Preprocessed, thin: Preprocessed) -> bool:
    """Says whether both builds have the same declarations of `name` within the entry's reach. In doubt it says no."""
    # A call also finds functions in its arguments' namespaces, and a class finds the members of its bases.
    if re.search(rf"\b{name}\s*(<[^;]*>\s*)?\(", stock.own_text) or _DERIVED_CLASS.search(stock.own_text):
        return False
    mentions = _visible_mentions(name, stock)
    return mentions is not None and mentions == _visible_mentions(name, thin)


def _visible_mentions(name: str, source: Preprocessed) -> Counter[str] | None:
    """Counts the name in each file, outside the headers' namespaces and structs. Gives None if those are in reach."""
    mentions: Counter[str] = Counter()
    opened_by_entry: set[str] = set()
    opened_by_headers: set[str] = set()
    is_hidden = [False]  # For the global scope, and for each brace that is open.
    for piece in source.pieces:
        for text, brace in _UP_TO_A_BRACE.findall(_DIRECTIVE_OR_LITERAL.sub(" ", piece.text)):
            hides = is_hidden[-1]
            if not hides:
                code = " ".join(text.split())
                if _USES_NAMESPACE.search(code):
                    return None
                mentions[piece.file] += len(re.findall(rf"\b{name}\b", code))
                if namespace := _OPENS_NAMESPACE.search(code):
                    (opened_by_entry if piece.is_own else opened_by_headers).add(namespace[1])
                hides = bool(namespace or _OPENS_STRUCT.search(code)) and not piece.is_own
            if brace == "{":
                is_hidden.append(hides)
            elif brace == "}":
                is_hidden.pop()
                if not is_hidden:
                    return None
    return +mentions if len(is_hidden) == 1 and not opened_by_entry & opened_by_headers else None
