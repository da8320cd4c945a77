"""Built libraries, by the hash of all that went into them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from judge.common.checksums import checksum
from judge.common.errors import JudgeError
from judge.common.files import locked, write_atomically

MAX_BYTES = 2 * 2**30
_SMALLEST_CHARGE = 2**16  # So that the number of entries is bounded too.


def cache_folder() -> Path:
    if chosen := os.environ.get("JUDGE_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute() / "judge"


class Shelf:
    """A cache with a folder for each key. Each file has a checksum, and the least recently used folders go first."""

    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def path(self, key: str, name: str) -> Path:
        return self._folder / key / name

    def find(self, key: str, name: str) -> Path | None:
        """Finds a cached file. Gives None if it is missing or damaged, and so has to be built."""
        path = self.path(key, name)
        try:
            if checksum(path.read_bytes()) != _checksum_file(path).read_bytes():
                return None
        except OSError:
            return None
        with suppress(OSError):
            os.utime(path.parent)
        return path

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Locks a key, so that others do not build the same thing meanwhile."""
        try:
            (self._folder / key).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise JudgeError(
                f"the build cache {self._folder.parent} cannot be written ({error.strerror}). "
                "Set JUDGE_CACHE to a writable folder."
            ) from None
        with locked(self._folder / key):
            try:
                yield
            finally:
                self._evict(spared=key)

    def install(self, key: str, name: str, made: BinaryIO) -> None:
        self._keep(self.path(key, name), made.read())

    def note(self, key: str, name: str, text: str) -> None:
        self._keep(self.path(key, name), text.encode(errors="replace"))

    def _keep(self, path: Path, content: bytes) -> None:
        write_atomically(path, content)
        write_atomically(_checksum_file(path), checksum(content))

    def _evict(self, spared: str) -> None:
        found = []
        for folder in self._folder.iterdir():
            with suppress(OSError):
                size = sum(file.stat().st_size for file in os.scandir(folder))
                found.append((folder.stat().st_mtime_ns, max(size, _SMALLEST_CHARGE), folder))
        excess = sum(size for _, size, _ in found) - self._max_bytes
        for _, size, folder in sorted(found):
            if excess > 0 and folder.name != spared:
                shutil.rmtree(folder, ignore_errors=True)
                excess -= size


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.crc")
