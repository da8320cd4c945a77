"""Stops a process and its descendants for a while, and tells whether they stayed so."""

import random
import signal
import time
from types import TracebackType

from judge.sandbox import tree
from judge.sandbox.process import Process

_PATIENCE_S, _LOOK_EVERY_S = 2.0, 0.0001
_AT_REST = "TtZX"
_CHANCE = random.SystemRandom()


class Pause:
    """A process can arrange to be continued, by a timer say, so a stop alone proves nothing."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._pids: list[int] = []
        self._threads: dict[str, tuple[str, str]] | None = None

    def __enter__(self) -> "Pause":
        deadline, before = time.monotonic() + _PATIENCE_S, None
        while time.monotonic() < deadline:
            self._pids = self._process.family()
            tree.send(signal.SIGSTOP, self._pids)
            now = {thread: tree.activity(thread) for thread in tree.threads(self._pids)}
            # Twice, since one of them may have started another just before it stopped.
            if now == before and all(state in _AT_REST for state, _ in now.values()):
                self._threads = now
                break
            before = now
            time.sleep(_LOOK_EVERY_S)
        return self

    def has_held(self) -> bool:
        """Whether none of the threads has run since the pause began."""
        if (threads := self._threads) is None:
            return False
        # In no fixed order, or one that is looked at first could start early.
        return all(tree.activity(thread) == threads[thread] for thread in _CHANCE.sample([*threads], len(threads)))

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        tree.send(signal.SIGCONT, self._pids)
