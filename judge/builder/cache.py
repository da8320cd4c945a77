"""Built libraries, by the hash of all that went into them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from judge.common.errors import JudgeError
from judge.common.files import atomic_file, locked

MAX_BYTES = 2 * 2**30
_LIBRARY = "library.so"


def cache_folder() -> Path:
    if chosen := os.environ.get("JUDGE_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser().absolute() / "judge"


class BuildCache:
    def __init__(self, folder: Path, max_bytes: int = MAX_BYTES) -> None:
        self._folder = folder / "builds"
        self._max_bytes = max_bytes

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Keeps others from building the same thing meanwhile."""
        try:
            (self._folder / key).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise JudgeError(
                f"the build cache {self._folder.parent} cannot be written ({error.strerror}). "
                "Set JUDGE_CACHE to a folder that can."
            ) from None
        with locked(self._folder / key):
            try:
                yield
            finally:
                with suppress(OSError):
                    (self._folder / key).rmdir()  # Empty after a failed build.

    def fetch(self, key: str, destination: Path) -> bool:
        library = self._folder / key / _LIBRARY
        try:
            shutil.copyfile(library, destination)
        except (FileNotFoundError, NotADirectoryError):
            return False
        with suppress(OSError):
            os.utime(library)
        return True

    def install(self, key: str, built: Path) -> None:
        with built.open("rb") as source, atomic_file(self._folder / key / _LIBRARY) as kept:
            shutil.copyfileobj(source, kept)
        self._evict_least_recently_used(spared=key)

    def _evict_least_recently_used(self, spared: str) -> None:
        found = []
        for library in self._folder.glob(f"*/{_LIBRARY}"):
            with suppress(FileNotFoundError):
                status = library.stat()
                found.append((status.st_mtime_ns, status.st_size, library.parent))
        excess = sum(size for _, size, _ in found) - self._max_bytes
        for _, size, folder in sorted(found):
            if excess > 0 and folder.name != spared:
                shutil.rmtree(folder, ignore_errors=True)
                excess -= size
