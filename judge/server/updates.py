"""Holds the progress of the submissions that are being judged, and wakes the requests that wait for it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_MOST_LINES = 100


class Updates:
    """Any thread may report."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._progress: dict[str, tuple[str, ...]] = {}
        self._listeners: list[tuple[str, Callable[[], object]]] = []

    def progress(self, submission: str) -> tuple[str, ...]:
        return self._progress.get(submission, ())

    def report(self, submission: str, line: str) -> None:
        with self._lock:
            self._progress[submission] = (*self.progress(submission), line)[:_MOST_LINES]
            self._wake(submission)

    def report_end(self, submission: str) -> None:
        with self._lock:
            self._progress.pop(submission, None)
            self._wake(submission)

    @contextmanager
    def listening(self, submission: str) -> Iterator[asyncio.Event]:
        """Gives an event of the running loop, which each report on that submission sets."""
        loop, event = asyncio.get_running_loop(), asyncio.Event()
        listener = submission, lambda: loop.call_soon_threadsafe(event.set)
        with self._lock:
            self._listeners.append(listener)
        try:
            yield event
        finally:
            with self._lock:
                self._listeners.remove(listener)

    def _wake(self, submission: str) -> None:
        for wanted, wake in self._listeners:
            if wanted == submission:
                wake()
