"""What a session and its referee say to each other."""

from dataclasses import dataclass, field
from typing import Literal

from judge.common.codec import Tagged
from judge.protocol.profiles import Profile
from judge.results.result import DeviceInfo, Result
from judge.workspace.problem import Problem
from judge.workspace.sources import Sources

DEVICE_VARIABLE = "JUDGE_REFEREE_DEVICE"
"""Tells a new referee which device it serves."""


@dataclass(frozen=True)
class Job(Tagged):
    problem: Problem
    entry: Sources
    blank: Result
    """The result with all that is known before the run. The referee fills in the rest."""
    cache: str
    private: tuple[str, ...] | None
    """Folders that foreign code must not read, wherever they lie. None turns the sandbox off."""
    seed_is_secret: bool = False
    time_limit_s: float | None = None
    save_failure: str | None = None
    replay: str | None = None
    stock_build: bool = False
    keep_warm: bool = False
    """Whether more jobs may follow."""
    quick_timing: bool = False
    in_bulk: bool = False
    """Whether it is one of many that wait already."""
    check_edges: bool = True
    use_tools: bool = False
    """Whether a profile may run ncu and compute-sanitizer."""
    compare_rules: bool = False
    """Whether the rule that does not decide is tried too."""
    only_junk: bool = False
    """Whether the check of a problem leaves out all else."""
    failed_builds: dict[str, str] = field(default_factory=dict)
    """What its rehearsal got, by cache key."""


@dataclass(frozen=True)
class Progress(Tagged):
    text: str


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of a problem."""

    check: str
    status: Literal["passed", "skipped", "warning", "failed"]
    message: str
    advice: str = ""


@dataclass(frozen=True)
class Judged(Tagged):
    result: Result
    findings: tuple[Finding, ...] = ()
    """Where it was the problem that was examined."""
    profile: Profile | None = None
    ran_own_kernel: bool | None = None
    rules_disagree: bool = False
    checks_that_fit: int = 0
    """How many checks of such a problem the device has memory for."""


@dataclass(frozen=True)
class Refused(Tagged):
    message: str
    invalid_problem: bool


@dataclass(frozen=True)
class Survey(Tagged):
    """Reply: Surveyed or Refused."""

    device: str


@dataclass(frozen=True)
class Seat:
    """One device, as those who build for it need to know it."""

    name: str
    """As --device has it."""
    info: DeviceInfo
    architecture: str | None


@dataclass(frozen=True)
class Surveyed(Tagged):
    seats: tuple[Seat, ...]


@dataclass(frozen=True)
class Rehearsal(Tagged):
    """Reply: Rehearsed."""

    job: Job
    seat: Seat
    only_reference: bool


@dataclass(frozen=True)
class Rehearsed(Tagged):
    lacks: str = ""
    failed_builds: dict[str, str] = field(default_factory=dict)


Report = Progress | Judged | Refused
