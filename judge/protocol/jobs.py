"""What a session and its referee say to each other."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec

from judge.common.codec import Tagged
from judge.problems.problem import Problem
from judge.problems.sources import Sources
from judge.protocol.profiles import Profile
from judge.results.result import DeviceInfo, Result

DEVICE_VARIABLE = "JUDGE_REFEREE_DEVICE"
"""Tells a new referee which device it serves."""
PORTABLE_VARIABLE = "JUDGE_PORTABLE"
"""Has a GPU used through torch alone."""
PolicyName = Literal["full", "quick"]
"""How precisely to time. `judge.timing.policy` says what each means."""


@dataclass(frozen=True, kw_only=True)
class JobOptions:
    """The options that go from a caller to the referee unchanged."""

    time_limit_s: float | None = None
    save_failure: str | None = None
    replay: str | None = None
    stock_build: bool = False
    timing: PolicyName = "full"
    seed_is_shared: bool = False
    """Whether other entries are judged under the same seed, which the judge chose for them all."""
    in_bulk: bool = False
    """Whether it is one of many that wait already."""
    compare_rules: bool = False
    """Whether the rule that does not decide is tried too."""
    failed_builds: dict[str, str] = field(default_factory=dict)
    """The output of the builds that failed in its prebuild, by cache key."""
    triton_cache: bytes = b""
    """What Triton compiled in its prebuild. The entry wrote it, so no other code may be given it."""


@dataclass(frozen=True)
class Job(JobOptions):
    problem: Problem
    entry: Sources
    blank: Result
    """The result with all that is known before the run. The referee fills in the rest."""
    cache: str
    private: tuple[str, ...] | None
    """Folders that foreign code must not read, wherever they lie. None turns the sandbox off."""
    seed_is_secret: bool = False
    full_effort: bool = False
    """Whether even a slow entry gets all calls, as a result that is published must."""
    keep_warm: bool = False
    """Whether more jobs may follow."""
    check_test_cases: bool = True
    shows_hidden_tests: bool = False
    """Whether messages may tell what the hidden tests are, as they may for the problem's author."""
    use_tools: bool = False
    """Whether a profile may run ncu and compute-sanitizer."""
    only_junk: bool = False
    """Whether it only tries trivial answers on the problem, as a batch does."""
    deciding_files: tuple[str, ...] = ()
    """The entry's files that decide whether it needs a GPU, if not all do."""


class Progress(Tagged, frozen=True):
    text: str


class Logged(Tagged, frozen=True):
    """A record of the referee's log, for the caller's."""

    logger: str
    level: int
    text: str


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of a problem."""

    check: str
    status: Literal["passed", "skipped", "warning", "failed"]
    message: str
    advice: str = ""


class Judged(Tagged, frozen=True):
    result: Result
    findings: tuple[Finding, ...] = ()
    """Where it was the problem that was examined."""
    profile: Profile | None = None
    ran_own_kernel: bool | None = None
    rules_disagree: bool = False
    failed_hidden_tests: bool = False
    opened_files: tuple[str, ...] = ()
    """Those of the entry's files that its process opened. The main file need not be among them."""


class Refused(Tagged, frozen=True):
    message: str
    invalid_problem: bool


class ListDevices(Tagged, frozen=True):
    """Asks which devices a --device stands for. Reply: DeviceList or Refused."""

    device: str


@dataclass(frozen=True)
class DeviceDescription:
    """Describes a device to a process that builds for it without opening it."""

    name: str
    """As --device has it."""
    info: DeviceInfo
    architecture: str | None
    is_portable: bool = False


class DeviceList(Tagged, frozen=True):
    devices: tuple[DeviceDescription, ...]


class PrebuildJob(Tagged, frozen=True):
    """Asks for a job's extensions to be built ahead of its turn. Reply: Prebuilt."""

    job: Job
    device: DeviceDescription
    only_reference: bool


class Prebuilt(Tagged, frozen=True):
    lacks: str = ""
    failed_builds: dict[str, str] = msgspec.field(default_factory=dict)
    triton_cache: bytes = b""


Report = Progress | Logged | Judged | Refused
