"""The machine-wide lock on a device: exclusive for timing, shared for all other work."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

# Not $TMPDIR: every user and every cache folder must meet at the same files.
_FOLDER = "/tmp"
_QUIET_WAIT_S = 0.2


class DeviceLock:
    """For one thread. The kernel frees it when its holder dies, so it is never stale."""

    def __init__(self, identity: str, on_wait: Callable[[], None]) -> None:
        self._lock = _open(f"{_FOLDER}/judge-{identity}.lock")
        self._turnstile = _open(f"{_FOLDER}/judge-{identity}.queue")
        self._on_wait = on_wait
        self._held = fcntl.LOCK_UN
        self.waited_s = 0.0

    def shared(self) -> AbstractContextManager[None]:
        return self._holding(fcntl.LOCK_EX if self._held == fcntl.LOCK_EX else fcntl.LOCK_SH)

    def exclusive(self) -> AbstractContextManager[None]:
        return self._holding(fcntl.LOCK_EX)

    def released(self) -> AbstractContextManager[None]:
        return self._holding(fcntl.LOCK_UN)

    def close(self) -> None:
        os.close(self._lock)
        os.close(self._turnstile)

    @contextmanager
    def _holding(self, kind: int) -> Iterator[None]:
        before = self._held
        self._change(kind)
        try:
            yield
        finally:
            self._change(before)

    def _change(self, kind: int) -> None:
        if kind == self._held:
            return
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        self._held = fcntl.LOCK_UN
        if kind == fcntl.LOCK_UN:
            return
        # All pass the turnstile, so that a stream of shared holders cannot starve one who waits to time.
        self._take(self._turnstile, fcntl.LOCK_EX)
        try:
            self._take(self._lock, kind)
        finally:
            fcntl.flock(self._turnstile, fcntl.LOCK_UN)
        self._held = kind

    def _take(self, descriptor: int, kind: int) -> None:
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            start, notice = time.monotonic(), threading.Timer(_QUIET_WAIT_S, self._on_wait)
            notice.start()
            try:
                fcntl.flock(descriptor, kind)
            finally:
                notice.cancel()
                notice.join()
            self.waited_s += time.monotonic() - start


def _open(path: str) -> int:
    # O_CREAT alone is refused on another user's file in a sticky folder.
    with suppress(FileExistsError):
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o444)
        os.fchmod(descriptor, 0o444)
        return descriptor
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
