"""Proves that a thin build's first error is the entry's own, so that no stock build has to find it again.

Torch's headers take long to compile, and only seconds to preprocess. That shows every word and macro which they supply.
"""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from judge.builder.diagnostics import CompilerError, first_error
from judge.builder.thin.headers import without_comments
from judge.builder.thin.name_lookup import is_looked_up_alike
from judge.builder.thin.preprocessing import Preprocessor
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
_UNQUALIFIED_NAME = re.compile(
    r"""^identifier "(\w+)" is undefined|^'(\w+)' was not declared in this scope"""
    r'|^"(\w+)" has already been declared in the current scope'
)
_MISSING_HEADER = re.compile(r"^\S+: No such file or directory$")
_SECOND_MODULE = re.compile(r"^redefinition of 'void\* PyInit_\w+\(\)'$")
_LAUNCH_IN_CPP = "expected primary-expression before '<' token"
_TOO_MUCH_SHARED_MEMORY = re.compile(r"^ptxas error +: Entry function '\w+' uses too much shared data", re.MULTILINE)
# Argument-dependent lookup finds a function there only for torch's own types.
_IN_TORCHS_NAMESPACE = re.compile(r"\bnamespace\s+(at|c10|torch|caffe2|pybind11)\b[\w:\s]*\{")
_THIN_NAMESPACE = re.compile(r"judge_thin::(aten|core)::")
_WORD = re.compile(r"[A-Za-z_]\w*")


class _BothBuilds:
    """The source that failed, as each set of headers makes it."""

    def __init__(self, preprocessor: Preprocessor, root: Path) -> None:
        self.stock, self.thin = preprocessor.run(stock=True), preprocessor.run(stock=False)
        self._sources = "\n".join(path.read_text(errors="replace") for path in root.rglob("*") if path.is_file())

    def have_the_same_macros(self, statement: str = "") -> bool:
        # A macro that only one build has can change anything after it. One that differs can change its own statement.
        stock, thin = self.stock.macros, self.thin.macros
        if _words(self._sources) & (stock.keys() ^ thin.keys()):
            return False
        return all(stock.get(word) == thin.get(word) for word in _words(statement))

    def agree_on_the_name(self, cause: str, statement: str) -> bool:
        """Says whether torch's headers change nothing about the name that the error is about."""
        if (unknown := _name_in(_UNKNOWN_NAME, cause)) and not re.search(rf"\b{unknown}\b", self.stock.headers_text):
            return not _IN_TORCHS_NAMESPACE.search(self._sources)
        name = _name_in(_UNQUALIFIED_NAME, cause)
        # The compiler looks some names up by itself, such as `begin` for a loop over a range.
        return name in _words(statement) and is_looked_up_alike(name, self.stock, self.thin)


def with_proof(reply: BuildReply, toolchain: Toolchain, folder: Path) -> BuildReply:
    """Adds OWN_ERROR to the output of a failed thin build in `folder` if that can be shown, and uses torch's names."""
    if isinstance(reply, BuildFailed):
        with suppress(OSError, subprocess.SubprocessError, StopIteration):
            if _is_own(reply.output, toolchain, folder):
                return BuildFailed(f"{_THIN_NAMESPACE.sub('at::', reply.output)}\n{OWN_ERROR}")
    return reply


def is_proven(reply: BuildReply) -> bool:
    return isinstance(reply, BuildFailed) and reply.output.endswith(OWN_ERROR)


def _is_own(output: str, toolchain: Toolchain, folder: Path) -> bool:
    root, error = folder / "root", first_error(output)
    preprocessor = Preprocessor(output, toolchain, folder)
    if not error:
        return bool(_TOO_MUCH_SHARED_MEMORY.search(output)) and _BothBuilds(preprocessor, root).have_the_same_macros()
    if not Path(error.file).is_relative_to(root):
        return False
    if _MISSING_HEADER.search(error.cause):
        return _stock_stops_at(error, preprocessor)
    if _SECOND_MODULE.search(error.cause):
        return _BothBuilds(preprocessor, root).have_the_same_macros()
    statement = _statement_at(Path(error.file), error.line)
    is_launch_in_cpp = error.cause == _LAUNCH_IN_CPP and "<<<" in without_comments(statement)
    if is_launch_in_cpp or _PUNCTUATION.search(error.cause) or _NO_SUCH_MEMBER.search(error.cause):
        return _BothBuilds(preprocessor, root).have_the_same_macros(statement)
    if _UNKNOWN_NAME.search(error.cause) or _UNQUALIFIED_NAME.search(error.cause):
        builds = _BothBuilds(preprocessor, root)
        return builds.have_the_same_macros() and builds.agree_on_the_name(error.cause, statement)
    return False


def _stock_stops_at(error: CompilerError, preprocessor: Preprocessor) -> bool:
    """Says whether the preprocessor has that first error with torch's own headers too."""
    try:
        preprocessor.run(stock=True)
    except subprocess.CalledProcessError as failure:
        first = first_error(failure.stderr.decode(errors="replace"))
        return bool(first and (first.file, first.cause) == (error.file, error.cause))
    return False


def _name_in(pattern: re.Pattern[str], cause: str) -> str:
    found = pattern.search(cause)
    return found[found.lastindex or 0] if found else ""


def _statement_at(file: Path, line: int) -> str:
    """Gives a line with all before it since the last semicolon, as a missing one is often reported late."""
    lines = file.read_text(errors="replace").split("\n")
    return without_comments("\n".join(lines[: line - 1])).rpartition(";")[2] + "\n".join(lines[line - 1 : line])


def _words(source: str) -> set[str]:
    return set(_WORD.findall(without_comments(source)))
