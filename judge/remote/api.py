"""The bodies of the server's requests and replies, in version 1 of its API."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from judge.problems.contest_settings import ContestSettings
from judge.problems.problem import Problem
from judge.problems.settings import Mode
from judge.protocol.jobs import PolicyName
from judge.protocol.profiles import Profile
from judge.results.result import Result

PREFIX = "/api/v1"
MAX_ENTRY_BYTES, MAX_ENTRY_FILES = 2**20, 100
LONGEST_WAIT_S = 20
State = Literal["waiting", "running", "done"]


@dataclass(frozen=True, kw_only=True)
class Order:
    """An entry, and how to judge it. The options mean what those of `judge run` do."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    key: str = field(metadata={"description": "Chosen by the client. Sending an order again with it enters it once."})
    problem: str = field(default="", metadata={"description": "The id of one of the server's problems."})
    reference: str = field(default="", metadata={"description": "For trusted tokens: a problem as text."})
    main: str = field(metadata={"description": "The name of the entry's main file."})
    files: dict[str, str] = field(metadata={"description": "Each file's content in Base64, by its relative path."})
    publish: bool = False
    record: bool = True
    profile: bool = False
    compared: bool = field(default=False, metadata={"description": "Whether other entries get the same inputs."})
    timing: PolicyName = "full"
    mode: Mode | None = None
    seed: int | None = None
    time_limit: float | None = None
    stock_build: bool = False
    time_compiled: bool = False


@dataclass(frozen=True)
class Failure:
    """Says why a request was refused, or why a submission has no result."""

    error: Literal["usage", "invalid_problem", "judge_error"]
    message: str


@dataclass(frozen=True, kw_only=True)
class Status:
    """How far a submission has come. One that is done has a result or a failure."""

    id: str
    state: State
    received_at: str
    ahead: int = field(default=0, metadata={"description": "How many submissions go before one that waits."})
    progress: tuple[str, ...] = ()
    result: Result | None = None
    profile: Profile | None = None
    ran_own_kernel: bool | None = field(
        default=None, metadata={"description": "For an accepted trial: whether its output depends on its own code."}
    )
    failure: Failure | None = None


@dataclass(frozen=True)
class ShownProblem:
    """A problem without its hidden tests, and the task for a person or a language model."""

    problem: Problem
    prompt: str
    starters: dict[str, str]


@dataclass(frozen=True)
class Board:
    """All that the standings are worked out from."""

    settings: ContestSettings
    problems: tuple[str, ...]
    own_problems: tuple[str, ...] = field(metadata={"description": "Those that are not bundled with the judge."})
    published: tuple[Result, ...]
    trials: tuple[Result, ...] = field(metadata={"description": "The latest of the caller's own."})
