"""The queue for one device: work is built while it waits, and then takes its turn."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from judge.common.errors import JudgeError
from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.protocol.jobs import Job, Prebuilt
from judge.scheduling.examiner import Examiner, Options

_SIGNS_OF_A_BUILD = (b"cpp_extension", b"load_inline", b"triton")


@dataclass(eq=False)
class _Ticket:
    turn: int
    group: str
    can_wait: bool


class DeviceQueue:
    """Lets any number of threads take turns on the examiner's device."""

    def __init__(self, examiner: Examiner, prebuild: Callable[[Job], Prebuilt]) -> None:
        self._examiner = examiner
        self._prebuild = prebuild
        self._changed = threading.Condition()
        self._tickets: list[_Ticket] = []
        self._running: _Ticket | None = None
        self.waiting: list[_Ticket] = []
        self._last_group = ""

    @contextmanager
    def turn(self, problem: Problem, entry: Sources, options: Options, can_wait: bool = False) -> Iterator[Options]:
        """Builds the entry, waits for the device, and yields the options with what came of that build.

        Work that `can_wait` runs after the other work on its problem, or while nothing else is ready.
        """
        # Only work in bulk is grouped by problem. Other callers each wait for an answer, so they go in order.
        ticket = _Ticket(options.turn, problem.id if options.in_bulk else "", can_wait)
        try:
            with self._changed:
                self._tickets.append(ticket)
                # Without the sandbox, what an entry does as it loads would be done twice.
                builds_ahead = options.in_bulk or (len(self._tickets) > 1 and self._examiner.sandbox)
            if builds_ahead and _may_build(entry):
                with suppress(JudgeError):
                    job = replace(self._examiner.job(problem, entry, options), keep_warm=False)
                    built = self._prebuild(job)
                    options = replace(options, failed_builds=built.failed_builds, triton_cache=built.triton_cache)
            with self._changed:
                self.waiting.append(ticket)
                self._changed.wait_for(lambda: self._may_start(ticket))
                self.waiting.remove(ticket)
                self._running, self._last_group = ticket, ticket.group
            yield options
        finally:
            with self._changed:
                for tickets in (self._tickets, self.waiting):
                    if ticket in tickets:
                        tickets.remove(ticket)
                if self._running is ticket:
                    self._running = None
                self._changed.notify_all()

    def _may_start(self, ticket: _Ticket) -> bool:
        # The last problem's reference is still warm.
        first = min(self.waiting, key=lambda each: (each.turn, each.group != self._last_group, each.can_wait))
        return first is ticket and not self._running


def _may_build(entry: Sources) -> bool:
    """Guesses whether the entry builds an extension or a Triton kernel. A wrong guess costs only time."""
    if entry.code().language != "python":
        return True
    return any(word in content for word in _SIGNS_OF_A_BUILD for content in entry.files.values())
