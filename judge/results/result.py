"""Defines the result of one run, and its JSON form."""

import codecs
import json
import math
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

from judge.common.codec import DecodeError, decode, encode
from judge.common.text import TextEnum
from judge.problems.settings import Mode
from judge.results.measurement import Measurement

FORMAT = 1
MAY_BE_HIGH = "the times may be high."
"""Ends each note on a disturbance."""
NO_COMPILED_TIME = "The reference has no time under torch.compile"
Bound = Literal["memory", "arithmetic"]


class Verdict(TextEnum):
    ACCEPTED = "accepted"
    WRONG_ANSWER = "wrong_answer"
    COMPILE_ERROR = "compile_error"
    RUNTIME_ERROR = "runtime_error"
    TIME_LIMIT = "time_limit"
    MEMORY_LIMIT = "memory_limit"
    RULE_VIOLATION = "rule_violation"
    JUDGE_ERROR = "judge_error"


@dataclass(frozen=True)
class DeviceInfo:
    kind: Literal["cuda", "cpu", "emulated"]
    name: str


@dataclass(frozen=True)
class ToolchainInfo:
    judge: str
    python: str
    torch: str | None = None
    compiler: str | None = None
    nvcc: str | None = None


@dataclass(frozen=True)
class BuildInfo:
    name: str
    kind: Literal["thin", "stock"]
    reason: str
    cached: bool


@dataclass(frozen=True)
class WorstError:
    """The value that came nearest to its tolerance, over all calls."""

    error: float
    allowed: float


@dataclass(frozen=True)
class Throughput:
    values_per_s: float
    bytes_per_s: float
    operations_per_s: float | None


@dataclass(frozen=True)
class Floor:
    """The least time that the device needs for the problem's work."""

    time_us: float
    bound: Bound
    share: float
    """This time as a share of the entry's."""


@dataclass(frozen=True)
class WorkloadResult:
    """The figures of one of a problem's workloads."""

    arguments: dict[str, Any]
    time_us: float
    reference_us: float
    speedup: float
    time_interval_us: tuple[float, float]
    reference_interval_us: tuple[float, float]
    throughput: Throughput | None = None
    floor: Floor | None = None
    measurement: Measurement | None = None

    def __post_init__(self) -> None:
        if not all(0 < figure < math.inf for figure in (self.time_us, self.reference_us, self.speedup)):
            raise ValueError("a workload's times are positive and finite")


@dataclass(frozen=True)
class Origin:
    """How an entry came to a contest."""

    received_at: str
    pull_request: int | None = None
    files: tuple[str, ...] = ()
    """The paths in the repository that are the author's from then on."""
    supplied: tuple[Literal["reference", "prompt"], ...] = ()


@dataclass(frozen=True)
class Original:
    """The earlier entry that one was copied from."""

    author: str
    entry: str
    entry_hash: str
    share: float
    pull_request: int | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    format: int = FORMAT
    id: str
    problem: str
    verdict: Verdict
    message: str
    notes: tuple[str, ...] = ()
    ranked: bool = False
    time_us: float | None = None
    time_interval_us: tuple[float, float] | None = None
    reference_us: float | None = None
    reference_interval_us: tuple[float, float] | None = None
    speedup: float | None = None
    workloads: tuple[WorkloadResult, ...] = ()
    """Empty unless it is timed and its problem lists some. The figures above are then their means."""
    compiled_us: float | None = None
    throughput: Throughput | None = None
    floor: Floor | None = None
    own_share: float | None = None
    """The share of the entry's time that its own kernels took, from 0 to 1."""
    calls: int = 0
    samples: int = 0
    measurement: Measurement | None = None
    """The raw figures behind the times. With workloads, each has its own. Results of judge 0.1 have none."""
    worst_error: WorstError | None = None
    device: DeviceInfo
    isolation: str
    toolchain: ToolchainInfo
    builds: tuple[BuildInfo, ...] = ()
    mode: Mode
    seed: int
    entry: str
    author: str
    created_at: str
    problem_hash: str
    rules_hash: str = ""
    had_hidden_tests: bool = False
    entry_hash: str
    entry_files: tuple[str, ...] = ()
    """The files that `entry_hash` covers, the main one first. Results of judge 0.1 list none."""
    origin: Origin | None = None
    copy_of: Original | None = None
    rejudged: bool = False
    disqualified: str = ""
    """The organiser's reason. It is set when the leaderboard is read, and a result's own file has none."""
    log: str = ""

    def __post_init__(self) -> None:
        figures = (self.time_us, self.time_interval_us, self.reference_us, self.reference_interval_us, self.speedup)
        timed = self.time_us is not None
        if figures.count(None) != (0 if timed else len(figures)):
            raise ValueError("a result has all of its times or none")
        if timed and not self.accepted:
            raise ValueError("only an accepted result has times")
        for figure in (self.time_us, self.reference_us, self.speedup, self.compiled_us):
            if figure is not None and not 0 < figure < math.inf:
                raise ValueError("a result's times are positive and finite")
        if timed and self.device.kind == "emulated":
            raise ValueError("an emulated result has no times")
        if self.floor and not self.floor.time_us <= (self.time_us or 0):
            raise ValueError("a result's time never lies below its floor")
        if self.own_share is not None and not 0 <= self.own_share <= 1:
            raise ValueError("a result's own_share lies between 0 and 1")
        if (self.ranked or self.workloads) and not timed:
            raise ValueError("only a timed result is ranked, or has workloads")

    @property
    def accepted(self) -> bool:
        return self.verdict is Verdict.ACCEPTED

    @property
    def received_at(self) -> str:
        """The date that ranks the entry: when the contest received it, or else when it was judged."""
        return self.origin.received_at if self.origin else self.created_at

    def to_dict(self) -> dict[str, Any]:
        """Gives the JSON form, which `judge run --json` prints and a result file holds."""
        return dict(json.loads(format_result(self)))


def format_result(result: Result) -> bytes:
    return json.dumps(encode(result), indent=2, allow_nan=False).encode() + b"\n"


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}")


_JSON = json.JSONDecoder(parse_constant=_refuse)


def parse_result(content: bytes) -> Result:
    try:
        data = _JSON.decode(content.removeprefix(codecs.BOM_UTF8).decode())
    except (ValueError, RecursionError) as error:
        raise DecodeError(f"not valid JSON ({error})") from None
    if not isinstance(data, dict) or type(data.get("format")) is not int:
        raise DecodeError("not a result: it has no format number")
    if data["format"] > FORMAT:
        raise DecodeError(f"it has format {data['format']}, and this judge reads {FORMAT}: upgrade the judge")
    return decode(Result, data)
