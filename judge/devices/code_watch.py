"""Watches the entry's own code on the CPU: that of the libraries in its scratch folder."""

import ctypes
import mmap
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_size_t, c_void_p
from dataclasses import dataclass, field
from pathlib import Path

from judge.devices.base import OwnCodeError, poisoned_allocations
from judge.devices.entry_points import Function, entry_points, intercept
from judge.devices.host import proc_size
from judge.devices.recordings import Recorder, Recording, agreed_recordings


@dataclass
class _NativeCalls:
    """The calls that one call of the model made to its own native functions."""

    recordings: list[Recording] = field(default_factory=list)
    own_s: float = 0.0
    recording_s: float = 0.0
    """What it took to record them."""
    _busy_threads: set[int] = field(default_factory=set)

    def record(self, function: Function, /, *args: object, **kwargs: object) -> object:
        entered, thread = time.perf_counter(), threading.get_ident()
        if thread in self._busy_threads:
            return function(*args, **kwargs)
        self._busy_threads.add(thread)
        try:
            with Recorder((args, kwargs)) as recorder:
                started = time.perf_counter()
                result = function(*args, **kwargs)
                own_s = time.perf_counter() - started - recorder.outside_s
        finally:
            self._busy_threads.remove(thread)
        self.recordings.append(recorder.finish(result))
        self.own_s += own_s
        self.recording_s += time.perf_counter() - entered - own_s - recorder.operators_s
        return result


class CodeWatch:
    """Unmaps that code, and sees whether any of it is paged in again. What it did is seen where Python calls it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._mapping = re.compile(rf" r-xp [^/\n]*{re.escape(str(self._folder))}/.*\n((?:\w+:.*\n)*)")
        self._handler: Function | None = None
        self._intercepted: list[Function] | None = None
        self._measured: list[_NativeCalls] = []

    def note_library(self, path: Path) -> None:
        """Does nothing, since libraries are found among the mappings."""

    def begin(self) -> None:
        for code in self._code():
            ctypes.CDLL(None).madvise(c_void_p(code.start), c_size_t(len(code)), mmap.MADV_DONTNEED)

    def end(self) -> bool | None:
        try:
            return any(map(_is_paged_in, self._code()))
        except OSError:
            # gVisor has only this file, which takes long to read in a large process.
            return any(proc_size(facts, "Rss") for facts in self._mapping.findall(_own("smaps")))

    def own_share(self, call: Callable[[], object]) -> tuple[object, float | None]:
        calls = _NativeCalls()
        self.begin()
        with self._handled_by(calls.record):
            start = time.perf_counter()
            output = call()
            total_s = time.perf_counter() - start - calls.recording_s
        self._measured.append(calls)
        if not self.end():
            return output, 0.0
        return output, calls.own_s / max(total_s, calls.own_s) if calls.own_s else None

    def without_own_code(self, call: Callable[[], object]) -> object:
        """Makes a call in which each native function is replaced by the operators that it had called."""
        first, second = self._measured[-2:]
        recordings = iter(agreed_recordings(first.recordings, second.recordings))
        failures: list[Exception] = []

        def replay(function: Function, /, *args: object, **kwargs: object) -> object:
            recording = next(recordings)
            try:
                return recording.replay((args, kwargs))
            except Exception as error:
                failures.append(error)  # The model may catch it, and fall back on PyTorch.
                raise

        self.begin()
        with self._handled_by(replay), poisoned_allocations():
            output = call()
        if failures or self.end():
            raise OwnCodeError("not all of its code could be left out")
        return output

    @contextmanager
    def _handled_by(self, handler: Function) -> Iterator[None]:
        if self._intercepted is None:
            self._intercepted = entry_points(self._folder, self._code())
            intercept(self._intercepted, self._handle)
        self._handler = handler
        try:
            yield
        finally:
            self._handler = None

    def _handle(self, function: Function, /, *args: object, **kwargs: object) -> object:
        return self._handler(function, *args, **kwargs) if self._handler else function(*args, **kwargs)

    def _code(self) -> list[range]:
        lines = [line for line in _own("maps").splitlines(keepends=True) if self._mapping.search(line)]
        return [range(*(int(bound, 16) for bound in line.split()[0].split("-"))) for line in lines]


def _is_paged_in(code: range) -> bool:
    """Says whether any of its pages is in memory. Each has 8 bytes in the page map, whose highest bit says so."""
    with open("/proc/self/pagemap", "rb", buffering=0) as pages:
        flags = os.pread(pages.fileno(), 8 * len(code) // mmap.PAGESIZE, 8 * code.start // mmap.PAGESIZE)
    return min(memoryview(flags).cast("q")) < 0


def _own(file: str) -> str:
    return Path("/proc/self", file).read_text(errors="surrogateescape")
