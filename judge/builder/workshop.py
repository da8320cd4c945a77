"""Runs builders, and keeps what they make in the cache."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from judge.builder.cache import Shelf
from judge.builder.diagnostics import diagnose, would_recur
from judge.builder.plan import Plan, RuntimePlan
from judge.builder.thin.library import DECLARATIONS
from judge.common.errors import JudgeError
from judge.common.files import DISK_FULL
from judge.common.text import last_line, size_text
from judge.devices.host import available_memory
from judge.problems.includes import TooManyIncludesError
from judge.problems.sources import Sources
from judge.protocol.builds import ROOT, BuildFailed, BuildReply, Built
from judge.protocol.channel import Channel, ChannelClosedError, ProtocolError
from judge.sandbox.messages import Ended
from judge.sandbox.process import Spawner
from judge.sandbox.scratch import open_within, put

TIME_LIMIT_S = 900
MEMORY_LIMIT = 24 * 2**30
MAX_LIBRARY_BYTES = 2**28
_MAX_REPLY_BYTES = 2**23
_RUNTIME_BYTES = 2**28
_LIBRARY, _THIN_FAILURE = "library.so", "failure.txt"
_TITLES = {"thin": "the runtime library", "emulator": "the emulator"}
# A runtime that cannot be built would cost every later entry of the session the same wait.
_failed_runtimes: dict[str, str] = {}
_NO_SOURCES = Sources("", "", {})


@dataclass(frozen=True)
class Workshop:
    spawner: Spawner
    cache: Path
    progress: Callable[[str], None]
    while_waiting: Callable[[], None]
    """Called throughout a build. It raises to abandon it."""
    new_builds: set[str] = field(default_factory=set)
    """The keys that this run has built. They do not count as cached, even if they were built ahead."""
    failed_builds: dict[str, str] = field(default_factory=dict)
    """The output of those that this run or its prebuild need not try again, by key."""

    def runtime(self, plan: RuntimePlan) -> BuildReply:
        shelf, key = Shelf(self.cache / "runtime", _RUNTIME_BYTES), plan.key()
        if key in _failed_runtimes:
            return BuildFailed(_failed_runtimes[key])
        names = (DECLARATIONS, _LIBRARY) if plan.kind == "thin" else (_LIBRARY,)
        if not all(shelf.find(key, name) for name in names):
            self.progress(f"Building {_TITLES[plan.kind]}. This takes about half a minute, and later runs reuse it")
            with shelf.claim(key):
                if not all(shelf.find(key, name) for name in names):
                    with self._builder(plan) as (reply, scratch):
                        if isinstance(reply, BuildFailed):
                            _failed_runtimes[key] = reply.output
                            return reply
                        if plan.kind == "thin":
                            _install(shelf, key, DECLARATIONS, scratch, Path(reply.path).with_name(DECLARATIONS))
                        _install(shelf, key, _LIBRARY, scratch, Path(reply.path))
        return Built(str(shelf.path(key, _LIBRARY)))

    def build(self, plan: Plan, folder: Path, activity: str) -> tuple[BuildReply, bool]:
        """Puts the plan's library in `folder`, and says whether the cache had it."""
        try:
            shelf, key = Shelf(self.cache / "builds"), plan.key(self.spawner.readable)
        except TooManyIncludesError as error:
            return BuildFailed(f"error: {error}"), False
        library = folder / f"{key}.so"
        if known := self._known(shelf, key, library):
            return known
        self.progress(activity)
        with shelf.claim(key):
            if known := self._known(shelf, key, library):
                return known
            self.new_builds.add(key)
            with self._builder(plan) as (reply, scratch):
                if isinstance(reply, Built):
                    try:
                        made = open_within(scratch, reply.path)
                    except (OSError, ValueError):
                        return BuildFailed("error: the build left no library in its folder"), False
                    with made:
                        if os.fstat(made.fileno()).st_size > MAX_LIBRARY_BYTES:
                            return BuildFailed(f"error: it builds to more than {size_text(MAX_LIBRARY_BYTES)}"), False
                        put(made, library)
                        made.seek(0)
                        shelf.install(key, _LIBRARY, made)
                    return Built(str(library)), False
                if would_recur(reply.output):
                    self.failed_builds[key] = reply.output
                    # Keeping this only ever sends the source to the stock build. A stock failure is a verdict.
                    if plan.runtime and diagnose(reply.output, plan.spec, _NO_SOURCES).in_own_source:
                        shelf.note(key, _THIN_FAILURE, reply.output)
                return reply, False

    def _known(self, shelf: Shelf, key: str, library: Path) -> tuple[BuildReply, bool] | None:
        if key in self.failed_builds:
            return BuildFailed(self.failed_builds[key]), False
        reply = _fetch(shelf, key, library)
        return (reply, key not in self.new_builds) if reply else None

    @contextmanager
    def _builder(self, plan: Plan | RuntimePlan) -> Iterator[tuple[BuildReply, Path]]:
        """Runs a builder process. What it built is in its scratch folder until the block ends."""
        memory_limit = min(MEMORY_LIMIT, available_memory())
        with closing(self.spawner.spawn("judge.builder.main", {"CUDA_VISIBLE_DEVICES": ""}, memory_limit)) as process:
            channel: Channel[BuildReply] = Channel(process.connection, BuildReply, _MAX_REPLY_BYTES)
            deadline = time.monotonic() + TIME_LIMIT_S
            try:
                channel.send(plan)
                while (reply := channel.poll(0.05)) is None and time.monotonic() < deadline:
                    self.while_waiting()
            except ChannelClosedError:
                reply = _why_ended(process.stop(grace_s=2), memory_limit)
            except ProtocolError as error:
                reply = BuildFailed(f"error: the build sent {error}")
            if isinstance(reply, BuildFailed):
                # The compiler reports it at a line of the source, so it would pass for a mistake there, and be cached.
                if cause := next((text for text in map(os.strerror, DISK_FULL) if text in reply.output), None):
                    raise JudgeError(f"the build could not write its files: {cause}")
                reply = BuildFailed(reply.output.replace(str(process.scratch / "root"), ROOT))
            yield reply or BuildFailed(f"error: the build took more than {TIME_LIMIT_S} s"), process.scratch


def _why_ended(ended: Ended, memory_limit: int) -> BuildFailed:
    if ended.excess:
        return BuildFailed(f"error: the build had {ended.excess}")
    if not ended.over_memory:
        raise JudgeError(f"the builder stopped: {last_line(ended.log)}") from None
    if memory_limit < MEMORY_LIMIT:
        raise JudgeError("the machine ran out of memory during the build") from None
    return BuildFailed(f"error: the build took more than {size_text(MEMORY_LIMIT)} of memory")


def _install(shelf: Shelf, key: str, name: str, scratch: Path, path: Path) -> None:
    with open_within(scratch, path) as made:
        shelf.install(key, name, made)


def _fetch(shelf: Shelf, key: str, library: Path) -> BuildReply | None:
    # It may be evicted between finding and reading.
    with suppress(FileNotFoundError):
        if failure := shelf.find(key, _THIN_FAILURE):
            return BuildFailed(failure.read_text())
        if kept := shelf.find(key, _LIBRARY):
            with kept.open("rb") as source:
                put(source, library)
            return Built(str(library))
    return None
