"""Finds the first real error in a build's output, and its place in the entry's files."""

import errno
import os
import re
from dataclasses import dataclass
from pathlib import PurePath

from judge.common.text import shortened
from judge.problems.sources import Sources
from judge.protocol.builds import ROOT, BuildSpec
from judge.sandbox.environment import READING_ADVICE

ENTRY_COPY = "judge_entry.inc"
"""The name that the code of a C++ or CUDA entry is compiled under. Its own may be one that no #include can hold."""
# g++ and clang write `file:12:5: error: ...`, and nvcc writes `file(12): error: ...`.
_PLACE = re.compile(r"(?:In file included from |\s+from )?(/[^:(]+)(?::(\d+)[:,]|\((\d+)\):)")
_ERROR = re.compile(r"\b(?:fatal |catastrophic )?error(?: #[\w-]+)?\s*: (.+)")
# For a bracket that is never closed, only nvcc's note has a place.
_AT_THE_END = re.compile(r"^At end of source: (error: .+)\n+(/[^:(]+\(\d+\)): note .*", re.MULTILINE)
_INSTANTIATED_AT = re.compile(r"at line (\d+) of (/\S+)")
_UNPLACED = re.compile(r"\b(?:fatal|error)\s*:|undefined reference|multiple definition|cannot find|: not found")
_PTXAS_OR_LINKER_ERROR = re.compile(
    r"^ptxas error|undefined reference to|multiple definition of|cannot find -l", re.MULTILINE
)
_BY_CHANCE = re.compile(r"out of memory|internal compiler error|Killed")
_NINJA = re.compile(r"(?:Error building extension '\w+': )?(?:\[\d+/\d+\] |FAILED: |ninja: |/\S+ .*(?: -c | -o ))")


@dataclass(frozen=True)
class Diagnosis:
    text: str
    in_own_source: bool


@dataclass(frozen=True)
class CompilerError:
    file: str
    line: int
    cause: str


def first_error(output: str) -> CompilerError | None:
    return next(filter(None, map(_error_in, _compilers_lines(output))), None)


def would_recur(output: str) -> bool:
    """Says whether a build failed on its sources or flags, so that trying it again is of no use."""
    return bool(first_error(output) or _PTXAS_OR_LINKER_ERROR.search(output)) and not _BY_CHANCE.search(output)


def _error_in(line: str) -> CompilerError | None:
    place, error = _PLACE.match(line), _ERROR.search(line)
    return CompilerError(place[1], int(place[2] or place[3]), error[1].strip()) if place and error else None


def _compilers_lines(output: str) -> list[str]:
    placed = _AT_THE_END.sub(r"\2: \1", output)
    return [line for line in placed.splitlines() if not _NINJA.match(line)]


def diagnose(output: str, spec: BuildSpec, author: Sources) -> Diagnosis:
    """Finds the first error in a build's `output`, which must name the spec's files by their paths under ROOT."""
    lines = _compilers_lines(output)
    for number, line in enumerate(lines):
        if error := _error_in(line):
            cause = shortened(error.cause, 600)
            if cause.endswith(os.strerror(errno.EACCES)):
                cause += f". {READING_ADVICE}"
            own = _own_place(line, spec) or _cause_of_header_error(lines, number, spec)
            if own is None:
                return Diagnosis(f"{error.file}:{error.line}: {cause}", in_own_source=False)
            return Diagnosis(_located(cause, *own, spec, author), in_own_source=True)
    telling = next((line for line in lines if _UNPLACED.search(line)), " ".join(lines[-3:]) or "no output")
    return Diagnosis(shortened(telling.strip().replace(f"{ROOT}/", ""), 600), in_own_source=False)


def _own_place(line: str, spec: BuildSpec) -> tuple[str, int] | None:
    if (place := _PLACE.match(line)) and place[1] in spec.files:
        return place[1], int(place[2] or place[3])
    if (place := _INSTANTIATED_AT.search(line)) and place[2] in spec.files:
        return place[2], int(place[1])
    return None


def _cause_of_header_error(lines: list[str], number: int, spec: BuildSpec) -> tuple[str, int] | None:
    """Finds the entry's line that instantiated a failing template. g++ names it before the error, nvcc after."""
    before = [line for line in reversed(lines[:number]) if "required from here" in line]
    after = [line for line in lines[number : number + 40] if _INSTANTIATED_AT.search(line)]
    return next(filter(None, (_own_place(line, spec) for line in before + after)), None)


def _located(cause: str, file: str, number: int, spec: BuildSpec, author: Sources) -> str:
    compiled = spec.files[file].split("\n")
    number = max(1, min(number, len(compiled)))
    if (name := PurePath(file).name) == ENTRY_COPY:
        place = f"{author.path}:{number}"
    else:
        place = _place_in_sources(compiled, number - 1, author) or f"{name}:{number}"
    return f"{place}: {cause}\n    {shortened(compiled[number - 1].strip(), 200)}"


def _place_in_sources(compiled: list[str], index: int, author: Sources) -> str | None:
    """Finds a compiled line in the entry's files by its text and its neighbours', since it is often in a string."""
    wanted = list(map(bare_line, compiled))
    best: tuple[int, str | None] = (0, None)
    for name, content in author.files.items():
        written = list(map(bare_line, content.decode(errors="replace").split("\n")))
        for at, line in enumerate(written):
            if wanted[index] and wanted[index] in line:
                near = range(-min(8, at, index), min(8, len(written) - at, len(wanted) - index))
                score = 1 + sum(written[at + step] == wanted[index + step] for step in near)
                if score > best[0]:
                    best = (score, f"{author.shown(name)}:{at + 1}")
    return best[1]


def bare_line(line: str) -> str:
    """Removes what quoting in a Python string may change: blanks, backslashes and doubled braces."""
    return re.sub(r"([{}])\1+", r"\1", re.sub(r"[\s\\]", "", line))
