"""Runs only the preprocessor on the source that a thin build failed on, with the thin headers or with torch's own."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from judge.builder.thin.library import TORCH_INCLUDE
from judge.builder.toolchain import Toolchain

_FILE_MARK = re.compile(r'^# *\d+ "(.*)".*\n', re.MULTILINE)
_DEFINITION = re.compile(r"^#define (\w+)(.*)", re.MULTILINE)
_STOCK_HEADERS = (TORCH_INCLUDE, TORCH_INCLUDE / "torch/csrc/api/include")
_WITHIN_S = 60


@dataclass(frozen=True)
class Piece:
    """Consecutive lines of one file, after preprocessing."""

    file: str
    text: str
    is_own: bool
    """Whether the file is the entry's."""


@dataclass(frozen=True)
class Preprocessed:
    pieces: tuple[Piece, ...]

    @cached_property
    def own_text(self) -> str:
        return "".join(piece.text for piece in self.pieces if piece.is_own)

    @cached_property
    def headers_text(self) -> str:
        return "".join(piece.text for piece in self.pieces if not piece.is_own)

    @cached_property
    def macros(self) -> dict[str, str]:
        """Those that the entry did not define itself."""
        return dict(_DEFINITION.findall(self.headers_text))


class Preprocessor:
    def __init__(self, output: str, toolchain: Toolchain, folder: Path) -> None:
        """`output` is ninja's, for the failed build in `folder`."""
        self._output, self._toolchain, self._folder = output, toolchain, folder

    @cached_property
    def _command(self) -> list[str]:
        """The command that failed first. Ninja is asked only for an error that may be proven."""
        target = next(re.finditer(r"^FAILED: (?:\[code=\d+\] )?(\S+)", self._output, re.MULTILINE))[1]
        listing = [self._toolchain.ninja.path, "-C", self._folder / "output", "-t", "commands", "-s", target]
        return shlex.split(subprocess.check_output(listing, text=True, timeout=_WITHIN_S))

    def run(self, stock: bool) -> Preprocessed:
        """Raises CalledProcessError, with the compiler's output, if the preprocessor fails."""
        result, command = self._folder / "preprocessed.txt", self._command
        keeps_macros = ["-Xcompiler", "-dD"] if command[command.index("-c") + 1].endswith(".cu") else ["-dD"]
        changed = ["-E" if word == "-c" else word for word in command]
        changed[changed.index("-o") + 1] = str(result)
        changed += [*keeps_macros, *(f"-I{path}" for path in _STOCK_HEADERS if stock)]
        subprocess.run(changed, cwd=self._folder / "output", capture_output=True, timeout=_WITHIN_S, check=True)
        return Preprocessed(tuple(self._pieces(result.read_text(errors="replace"))))

    def _pieces(self, text: str) -> Iterator[Piece]:
        _, *parts = _FILE_MARK.split(text)
        own = f"{self._folder / 'root'}/"
        for file, lines in zip(parts[::2], parts[1::2], strict=True):
            yield Piece(file, lines, file.startswith(own))
