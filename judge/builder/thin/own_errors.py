"""Proves that a thin build's first error is the entry's own, so that no stock build has to find it again.

Torch's headers take long to compile, and only seconds to preprocess. That shows every word and macro which they supply.
"""

import re
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from judge.builder.diagnostics import first_error
from judge.builder.thin.headers import without_comments
from judge.builder.thin.library import TORCH_INCLUDE
from judge.builder.toolchain import Toolchain
from judge.protocol.builds import BuildFailed, BuildReply

OWN_ERROR = "Torch's own headers would give the same first error."
# A missing type cannot cause these as a first error. It can cause g++'s "expected ')'", so that one is left out.
_PUNCTUATION = re.compile(
    r"""expected a "[;)\]}]"$|expected (',' or )?';' (before|after|at end)|expected '}' at end"""
    r"|^missing (closing quote|terminating . character)$"
)
# No header can give a member to one of CUDA's vectors, or to a pointer to numbers.
_NUMBER = r"(?:const |unsigned |signed )*(?:float|double|int|long|long long|short)"
_NO_SUCH_MEMBER = re.compile(
    r'^class "(?:dim3|u?(?:char|short|int|long|longlong)[1-4]|(?:float|double)[1-4])" has no member "\w+"$'
    rf'|^expression must have class type but it has type "{_NUMBER} \*[\w ]*"$'
)
_UNKNOWN_NAME = re.compile(
    r"""identifier "(\w+)" is undefined|has no member (?:named )?["'](\w+)["']"""
    r"|^'(\w+)' (?:was not declared|has not been declared|does not name a type|is not a member of)"
)
_MISSING_HEADER = re.compile(r"^\S+: No such file or directory$")
# Argument-dependent lookup finds a function there only for torch's own types.
_IN_TORCHS_NAMESPACE = re.compile(r"\bnamespace\s+(at|c10|torch|caffe2|pybind11)\b[\w:\s]*\{")
_FILE_MARK = re.compile(r'^# *\d+ "(.*)".*\n', re.MULTILINE)
_DEFINITION = re.compile(r"^#define (\w+)(.*)", re.MULTILINE)
_WORD = re.compile(r"[A-Za-z_]\w*")
_STOCK_HEADERS = (TORCH_INCLUDE, TORCH_INCLUDE / "torch/csrc/api/include")
_WITHIN_S = 60


@dataclass(frozen=True)
class _Supplied:
    """What the headers bring that are not the entry's own."""

    text: str
    macros: dict[str, str]


def with_proof(reply: BuildReply, toolchain: Toolchain, folder: Path) -> BuildReply:
    """Adds OWN_ERROR to the output of a failed thin build in `folder`, if that can be shown."""
    if isinstance(reply, BuildFailed):
        with suppress(OSError, subprocess.SubprocessError, StopIteration):
            if _is_own(reply.output, toolchain, folder):
                return BuildFailed(f"{reply.output}\n{OWN_ERROR}")
    return reply


def is_proven(reply: BuildReply) -> bool:
    return isinstance(reply, BuildFailed) and reply.output.endswith(OWN_ERROR)


def _is_own(output: str, toolchain: Toolchain, folder: Path) -> bool:
    root, error = folder / "root", first_error(output)
    if not (error and Path(error.file).is_relative_to(root)):
        return False
    if _MISSING_HEADER.search(error.cause):
        return _stock_stops_at(error.file, error.cause, _failed_command(output, toolchain, folder), folder)
    is_wrong_anywhere = _PUNCTUATION.search(error.cause) or _NO_SUCH_MEMBER.search(error.cause)
    unknown = None if is_wrong_anywhere else _UNKNOWN_NAME.search(error.cause)
    if not (unknown or is_wrong_anywhere):
        return False
    sources = "\n".join(path.read_text(errors="replace") for path in root.rglob("*") if path.is_file())
    if unknown and _IN_TORCHS_NAMESPACE.search(sources):
        return False
    command = _failed_command(output, toolchain, folder)
    stock = _preprocessed(command, folder, _STOCK_HEADERS)
    if unknown and re.search(rf"\b{unknown[unknown.lastindex or 0]}\b", stock.text):
        return False
    thin = _preprocessed(command, folder, [])
    # A macro that only one build has can change anything after it. One that differs can change its own statement.
    if _words(sources) & (stock.macros.keys() ^ thin.macros.keys()):
        return False
    nearby = () if unknown else _words(_statement_at(Path(error.file), error.line))
    return all(stock.macros.get(word) == thin.macros.get(word) for word in nearby)


def _stock_stops_at(file: str, cause: str, command: list[str], folder: Path) -> bool:
    """Says whether the preprocessor has that first error with torch's own headers too."""
    try:
        _preprocessed(command, folder, _STOCK_HEADERS)
    except subprocess.CalledProcessError as failure:
        error = first_error(failure.stderr.decode(errors="replace"))
        return bool(error and (error.file, error.cause) == (file, cause))
    return False


def _failed_command(output: str, toolchain: Toolchain, folder: Path) -> list[str]:
    """Asks ninja for the command that failed first."""
    target = next(re.finditer(r"^FAILED: (?:\[code=\d+\] )?(\S+)", output, re.MULTILINE))[1]
    listing = [toolchain.ninja.path, "-C", folder / "output", "-t", "commands", "-s", target]
    return shlex.split(subprocess.check_output(listing, text=True, timeout=_WITHIN_S))


def _preprocessed(command: list[str], folder: Path, first_headers: Sequence[Path]) -> _Supplied:
    """Runs only the preprocessor of a compiler's command, with some folders of headers before the thin ones."""
    result = folder / "preprocessed.txt"
    keeps_macros = ["-Xcompiler", "-dD"] if command[command.index("-c") + 1].endswith(".cu") else ["-dD"]
    changed = ["-E" if word == "-c" else word for word in command]
    changed[changed.index("-o") + 1] = str(result)
    changed += [*keeps_macros, *(f"-I{path}" for path in first_headers)]
    subprocess.run(changed, cwd=folder / "output", capture_output=True, timeout=_WITHIN_S, check=True)
    _, *pieces = _FILE_MARK.split(result.read_text(errors="replace"))
    own = f"{folder / 'root'}/"
    text = "".join(piece for file, piece in zip(pieces[::2], pieces[1::2], strict=True) if not file.startswith(own))
    return _Supplied(text, dict(_DEFINITION.findall(text)))


def _statement_at(file: Path, line: int) -> str:
    """Gives a line with all before it since the last semicolon, as a missing one is often reported late."""
    lines = file.read_text(errors="replace").split("\n")
    return without_comments("\n".join(lines[: line - 1])).rpartition(";")[2] + "\n".join(lines[line - 1 : line])


def _words(source: str) -> set[str]:
    return set(_WORD.findall(without_comments(source)))
