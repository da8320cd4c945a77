"""A kernel's fault under emulation, and the compiled lines at which it happened."""

import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import groupby

from judge.devices.base import LaunchError

_LINE = re.compile(r"^(/.+):([1-9]\d*)(?: \(discriminator \d+\))?$", re.MULTILINE)
_ADDR2LINE_LIMIT_S = 5


@dataclass(frozen=True)
class CompiledLine:
    library: str
    file: str
    """Its path during the build."""
    number: int


class KernelError(LaunchError):
    """An emulated kernel failed."""

    def __init__(self, message: str, trace: str) -> None:
        """`trace` has a line for each address on the failing thread's stack: an offset, and its library's path."""
        super().__init__(message, out_of_memory=False)
        self._frames = [line.split(" ", 1) for line in trace.splitlines()]

    def lines(self, libraries: Collection[str]) -> Iterator[CompiledLine]:
        """Yields the lines on that stack which lie in these libraries, the innermost first."""
        for library, frames in groupby(self._frames, lambda frame: frame[-1]):
            if library in libraries:
                found = _addr2line(library, [hex(int(offset)) for offset, _ in frames])
                yield from (CompiledLine(library, file, int(number)) for file, number in _LINE.findall(found))


def _addr2line(library: str, offsets: list[str]) -> str:
    """Gives the output of binutils' addr2line, or nothing if that fails, since the fault must still be reported."""
    command = ["addr2line", "--inlines", "--exe", library, *offsets]
    try:
        return subprocess.run(command, capture_output=True, timeout=_ADDR2LINE_LIMIT_S).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        return ""
