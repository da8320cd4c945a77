"""Finds the lines of an entry's own files at which an emulated kernel failed."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import PurePath

from judge.builder.diagnostics import ENTRY_COPY, bare_line
from judge.common.text import shortened
from judge.emulator.faults import KernelError
from judge.problems.sources import Sources
from judge.protocol.builds import ROOT, BuildSpec

_NEIGHBOURS = 60
_LEAST_LIKENESS = 0.5


def kernel_places(error: KernelError, specs: Mapping[str, BuildSpec], author: Sources) -> Iterator[str]:
    """Yields the failing line and then those that called it, each with its text. `specs` are by their library."""
    for line in error.lines(specs):
        files = specs[line.library].files
        # The builder lays the files out in a folder named root.
        if name := max(
            (name for name in files if line.file.endswith(name.replace(ROOT, "/root"))), key=len, default=""
        ):
            compiled = files[name].split("\n")
            if line.number <= len(compiled):
                place = written_place(name, compiled, line.number - 1, author)
                yield f"at {place}\n    {shortened(compiled[line.number - 1].strip(), 200)}"


def written_place(name: str, compiled: list[str], index: int, author: Sources) -> str:
    """Gives the file and the line where the author wrote `compiled[index]`, or else its place in the compiled file."""
    if PurePath(name).name == ENTRY_COPY:
        return f"{author.path}:{index + 1}"
    wanted = list(map(bare_line, compiled))
    best = (0.0, f"line {index + 1} of the generated {PurePath(name).name}")
    texts = {file: content.decode(errors="replace") for file, content in author.files.items() if b"\0" not in content}
    for file, text in texts.items():
        written = list(map(bare_line, text.split("\n")))
        if written == wanted and name.endswith(f"/{file}"):
            return f"{author.shown(file)}:{index + 1}"
        for at in range(len(written)):
            if (score := _agreement(wanted, index, written, at)) > best[0]:
                best = (score, f"{author.shown(file)}:{at + 1}")
    return best[1]


def _agreement(wanted: list[str], index: int, written: list[str], at: int) -> float:
    """Scores how well a written line and its neighbours match a compiled line and its own. 0 rules it out."""
    steps = range(-min(_NEIGHBOURS, at, index), min(_NEIGHBOURS, len(written) - at, len(wanted) - index))
    # Braces and blank lines are everywhere.
    equal = (step for step in steps if len(wanted[index + step]) > 1 and wanted[index + step] in written[at + step])
    support = sum(1 / (1 + abs(step)) for step in equal)
    if wanted[index] and wanted[index] in written[at]:
        return 1 + support
    # An f-string or a template changes the line itself, so its neighbours must agree.
    likeness = SequenceMatcher(None, wanted[index], written[at]).ratio() if support else 0.0
    return likeness + support if likeness >= _LEAST_LIKENESS else 0.0
