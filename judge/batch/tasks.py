"""Defines the workers' tasks and answers. They may go to another machine, so they name no file."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Literal, Protocol

from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.protocol.profiles import Profile
from judge.results.result import DeviceInfo, Result
from judge.scheduling.examiner import Options, quiet


@dataclass(frozen=True)
class Task:
    kind: Literal["entry", "preflight", "check", "run", "profile"]
    """A batch has the first three. The others do what `judge run` and `judge profile --no-tools` do."""
    problem: Problem
    entry: Sources
    options: Options
    progress: Callable[[str], None] = quiet
    """Only a worker on this machine calls it."""


@dataclass(frozen=True)
class Answer:
    result: Result | None = None
    ran_own_kernel: bool | None = None
    rules_disagree: bool = False
    trivial_answers: tuple[str, ...] | None = None
    """The trivial answers that pass the problem, if it was checked."""
    problem_error: str = ""
    """Why the problem, and not the entry, failed."""
    internal_error: str = ""
    """Why the judge itself failed, where there is no result to hold it."""
    profile: Profile | None = None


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
        """Starts the task. The future may raise WorkerLostError."""


class WorkerPool(Protocol):
    def workers(self) -> list[Worker]:
        """Returns the workers that are there now."""

    def close(self) -> None: ...
