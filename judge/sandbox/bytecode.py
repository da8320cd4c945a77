"""Keeps the fork server's bytecode in the cache, and compiles a module again if its file there is damaged."""

import os
import socket
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from judge.common.checksums import verified, with_checksum

FOLDER_VARIABLE = "JUDGE_BYTECODE"
_PACKAGES = ("triton", "mpmath", "sympy", "torch", "networkx")
"""What Triton and `torch.compile` use. A sandboxed process cannot add to the cache, and would compile it anew."""


def keep_bytecode_in(folder: str) -> None:
    """Caches bytecode in `folder`, each file with a checksum after its code, since Python checks only the header."""
    loader: Any = SourceFileLoader
    read, write = loader.get_data, loader.set_data

    def get_data(self: SourceFileLoader, path: str) -> bytes:
        content: bytes = read(self, path)
        return verified(content) if str(path).startswith(f"{folder}/") else content

    def set_data(self: SourceFileLoader, path: str, data: bytes, **options: int) -> None:
        write(self, path, with_checksum(bytes(data)), **options)

    loader.get_data, loader.set_data = get_data, set_data
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = folder
    sys.dont_write_bytecode = False


def is_complete(folder: Path) -> bool:
    """Says whether `main` has run to its end for the installed torch."""
    return _marker(folder).exists()


def main(connection: socket.socket, spawner: object, scratch: Path) -> None:
    """Caches the bytecode of whole packages, on cores that nothing else needs. It imports none of them."""
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    sys.dont_write_bytecode = False
    for package in filter(None, map(find_spec, _PACKAGES)):
        for source in (folder := Path(str(package.origin)).parent).rglob("*.py"):
            if "tests" not in source.relative_to(folder).parts:
                with suppress(SyntaxError):
                    SourceFileLoader("", str(source)).get_code("")
    _marker(Path(str(sys.pycache_prefix))).touch()


def _marker(folder: Path) -> Path:
    torch = find_spec("torch")
    installed = os.stat(str(torch and torch.origin))
    return folder / f"complete-{installed.st_ino}-{installed.st_mtime_ns}"
