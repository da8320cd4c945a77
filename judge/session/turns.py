"""Lets a session's threads take turns on its device, and has those that wait build their entries."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from judge.common.errors import JudgeError
from judge.protocol.jobs import Seat
from judge.session.examiner import Options
from judge.session.rehearsals import Rehearsals, build_slots
from judge.session.request import checked_device


class Turns:
    def __init__(self, device: str, sandbox: bool) -> None:
        self._device = checked_device(device)
        self._sandbox = sandbox
        self._turn, self._guard, self._starting = (threading.Lock() for _ in range(3))
        self._callers = 0
        self._started: tuple[Rehearsals, Seat] | None = None

    @contextmanager
    def take(self, options: Options, rehearsed: Callable[[Rehearsals, Seat], Options]) -> Iterator[Options]:
        with self._guard:
            self._callers += 1
            # Without the sandbox, what an entry does as it loads would be done twice.
            builds_ahead = self._callers > 1 and self._sandbox
        try:
            if builds_ahead:
                with suppress(JudgeError):
                    options = rehearsed(*self._rehearsals())
            with self._turn:
                yield options
        finally:
            with self._guard:
                self._callers -= 1

    def close(self) -> None:
        started, self._started = self._started, None
        if started:
            started[0].close()

    def _rehearsals(self) -> tuple[Rehearsals, Seat]:
        with self._starting:
            if self._started is None:
                rehearsals = Rehearsals(self._sandbox, build_slots())
                self._started = rehearsals, rehearsals.survey(self._device)[0]
            return self._started
