"""Finds the code in an entry's main file, and its language. The file may be a language model's answer in Markdown."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

import regex

from judge.common.parsing import parse_quietly
from judge.problems import cpp

Language = Literal["python", "cuda", "cpp"]
SUFFIXES: dict[Language, str] = {"python": ".py", "cuda": ".cu", "cpp": ".cpp"}
MARKDOWN = ".md"
MAX_ANSWER_LINES = 20_000
"""The parser takes up to a second for this many."""

_TAGS: dict[str, Language] = {
    **dict.fromkeys(("python", "python3", "py", "triton"), "python"),
    **dict.fromkeys(("cuda", "cu"), "cuda"),
    **dict.fromkeys(("cpp", "c++", "cxx", "cc", "c"), "cpp"),
}
# Models put tags such as </think> and <answer> on a fence's own line.
_TAG_AT_A_FENCE = re.compile(r"^[^`\n]*</?\w+>[ \t]*(?=```)|(?<=^```)[ \t]*</\w+>$", re.MULTILINE)
_FENCE = regex.compile(r"^[ \t>]*+(?:(?:[-*+]|\d+\.) +|[^`\n]*> *)?(?:```|~~~)", regex.MULTILINE)
_LONG_STRING = re.compile(r"(\"{3}|'{3}).*?(?:\1|\Z)", re.DOTALL)
_PYTHON_STATEMENT = re.compile(r"^(?:import \w|from [\w.]+ import |def \w|class \w+\(|\w+ = )", re.MULTILINE)
_PYTHON_ENTRY = re.compile(r"(?m)^(?:(?:class ModelNew|def custom_kernel)\b|(?:ModelNew|custom_kernel)\s*[=:])")


@dataclass(frozen=True)
class Code:
    language: Language
    text: str
    """Each line has the number that it has in the file."""
    block: range | None = None
    """The lines of the file that it was taken from, counted from 0, if the file is Markdown."""
    error: str = ""
    """Why no code could be taken from the file."""

    def defines_an_entry(self) -> bool:
        return bool(_PYTHON_ENTRY.search(self.text)) if self.language == "python" else cpp.has_forward(self.text)


def code_of(name: str, text: str) -> Code:
    suffix = PurePath(name).suffix.lower()
    whole = _in_language(text, next((language for language, own in SUFFIXES.items() if own == suffix), "python"))
    if suffix != MARKDOWN and not _has_a_stray_fence(whole):
        return whole
    if text.count("\n") > MAX_ANSWER_LINES:
        return Code("python", "", range(0), f"an answer in Markdown may have up to {MAX_ANSWER_LINES:,} lines")
    blocks = _blocks(text)
    entries = [line for line, block in blocks.items() if len(blocks) == 1 or block.defines_an_entry()]
    if entries:
        # Drafts come before the answer.
        start = max(entries, key=lambda line: (_preference(blocks[line]), line))
        chosen = blocks[start]
        end = start + chosen.text.removesuffix("\n").count("\n") + 1
        return Code(chosen.language, "\n" * start + chosen.text, range(start, end))
    if blocks:
        lines = ", ".join(map(str, list(blocks)[:10]))
        cause = f"none of its code blocks, at lines {lines}, defines ModelNew or a C++ forward"
    elif suffix == MARKDOWN:
        cause = "it has no code block"
    else:
        return whole
    return Code(
        "python", "", range(0), f"{cause}. Put the whole entry in one block, between ```python or ```cuda and ```"
    )


def _preference(block: Code) -> tuple[bool, bool]:
    """Ranks an answer's blocks. C++ beside a ModelNew is a quotation from it, and a binding alone is no entry."""
    is_python = block.language == "python"
    return is_python, is_python or cpp.forward_parameters(block.text) is not None


def language_of(text: str) -> Language:
    """Guesses the language of code that has neither a file name nor a tag."""
    is_cpp = "#include" in text or cpp.has_forward(text) or cpp.uses_cuda(text)
    if not is_cpp or _PYTHON_STATEMENT.search(cpp.bare_code(text)):
        return "python"
    return _in_language(text, "cpp").language


def _in_language(text: str, language: Language) -> Code:
    # CUDA is often labelled as C++.
    return Code("cuda" if language == "cpp" and cpp.uses_cuda(text) else language, text)


def _has_a_stray_fence(code: Code) -> bool:
    """Says whether a fence stands outside all strings and comments, where no program can have one."""
    if "```" not in code.text and "~~~" not in code.text:
        return False
    if code.language != "python":
        return bool(_FENCE.search(cpp.bare_code(code.text)))
    try:
        parse_quietly(code.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return bool(_FENCE.search(_LONG_STRING.sub("", code.text)))
    return False


def _blocks(text: str) -> dict[int, Code]:
    """Finds the fenced blocks that are not empty, by the line number of the opening fence."""
    from markdown_it import MarkdownIt  # Most entries do not need it.

    # Not HTML, since a tag such as <think> would swallow the fence below it.
    parser = MarkdownIt("zero").enable(["fence", "code", "list", "blockquote"])
    blocks = {}
    for token in parser.parse(_TAG_AT_A_FENCE.sub("", text)):
        if token.type == "fence" and token.map and token.content.strip():
            language = _TAGS.get(re.split(r"[\s:]", token.info.strip().lower())[0]) or language_of(token.content)
            blocks[token.map[0] + 1] = _in_language(token.content, language)
    return blocks
