"""The launch times of a device's recent contexts, kept between runs so that a slow one is known at once."""

import json
from contextlib import suppress
from pathlib import Path

from judge.common.codec import decode
from judge.common.files import write_atomically

_KEPT = 24


class LaunchRecord:
    def __init__(self, cache: Path, identity: str) -> None:
        self._path = cache / "devices" / f"{identity}.json"

    def read(self) -> tuple[float, ...]:
        with suppress(OSError, ValueError):
            return decode(tuple[float, ...], json.loads(self._path.read_bytes()))
        return ()

    def add(self, measured: tuple[float, ...]) -> None:
        if measured:
            with suppress(OSError):
                write_atomically(self._path, json.dumps([*self.read(), *measured][-_KEPT:]).encode())
