"""What a batch asks of a worker, and what it gets back. All of it travels, so it names no file."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Literal, Protocol

from judge.results.result import DeviceInfo, Result
from judge.session.examiner import Options
from judge.workspace.problem import Problem
from judge.workspace.sources import Sources


@dataclass(frozen=True)
class Task:
    kind: Literal["entry", "preflight", "check"]
    problem: Problem
    entry: Sources
    options: Options


@dataclass(frozen=True)
class Answer:
    result: Result | None = None
    ran_own_kernel: bool | None = None
    rules_disagree: bool = False
    junk: tuple[str, ...] | None = None
    """What passes, where the problem was checked."""
    fault: str = ""
    """The problem's."""
    trouble: str = ""
    """The judge's own, where there is no result to hold it."""


class WorkerLostError(Exception):
    pass


class Worker(Protocol):
    """One device, and the cores that build for it."""

    @property
    def device(self) -> DeviceInfo: ...

    @property
    def capacity(self) -> int:
        """How many tasks keep it busy."""

    def submit(self, task: Task) -> Future[Answer]:
        """The future may raise WorkerLostError."""


class Crew(Protocol):
    def workers(self) -> list[Worker]:
        """Those that are there now."""

    def close(self) -> None: ...
