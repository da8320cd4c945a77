"""The times of a device's recent contexts, kept between runs so that a slow one is known at once."""

import json
from contextlib import suppress
from pathlib import Path

from judge.common.codec import decode, encode
from judge.common.files import write_atomically
from judge.protocol.messages import ContextTimes

_KEPT = 64


class ContextRecord:
    def __init__(self, cache: Path, identity: str) -> None:
        self._path = cache / "devices" / f"{identity}.json"

    def read(self) -> tuple[ContextTimes, ...]:
        with suppress(OSError, ValueError):
            return decode(tuple[ContextTimes, ...], json.loads(self._path.read_bytes()))
        return ()

    def add(self, measured: tuple[ContextTimes, ...]) -> None:
        if measured:
            with suppress(OSError):
                write_atomically(self._path, json.dumps(encode((*self.read(), *measured)[-_KEPT:])).encode())
