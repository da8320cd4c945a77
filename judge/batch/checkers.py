"""Manages the processes that check problems on one device."""

import threading

from judge.authoring.check import Checked, ProblemChecker
from judge.problems.problem import Problem


class Checkers:
    """A pool of problem checkers. As many threads as there are checkers may use it at once."""

    def __init__(self, device: str, sandbox: bool, count: int) -> None:
        self.count = count
        self._all = [ProblemChecker(device, sandbox=sandbox, only_junk=True) for _ in range(count)]
        self._off_device = list(self._all)
        self._idle_on_device: list[ProblemChecker] = []
        self._lock = threading.Lock()

    def check(self, problem: Problem, places: int, waiting: int) -> Checked:
        """Checks a problem, with at most `places` checkers on the device. `waiting` is how many checks come next."""
        with self._lock:
            checker = (self._idle_on_device or self._off_device).pop()
        try:
            self.close_idle(places)
            self.warm_up(waiting)
            return checker.check(problem)
        finally:
            with self._lock:
                self._idle_on_device.append(checker)

    def warm_up(self, count: int) -> None:
        """Starts the next `count` checkers, which takes longer than most checks. They leave the device untouched."""
        with self._lock:
            for checker in self._off_device[::-1][:count]:
                checker.warm_up()

    def close_idle(self, places: int) -> None:
        """Closes idle checkers beyond `places`. They hold memory, and would look like other users of the GPU."""
        with self._lock:
            while self._idle_on_device and self.count - len(self._off_device) > places:
                self._off_device.append(checker := self._idle_on_device.pop(0))
                checker.close()

    def retire(self) -> None:
        for checker in self._all:
            checker.retire()
