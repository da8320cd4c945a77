"""Everything that an evaluation found, as plain values."""

from dataclasses import dataclass
from typing import Literal

from judge.emulator.notes import Dependence
from judge.evaluation.efficiency import Efficiency
from judge.evaluation.own_code import OwnCode
from judge.evaluation.plan import RunPlan, Workload
from judge.results.measurement import Measurement
from judge.results.result import BuildInfo, DeviceInfo, Verdict, WorstError

_NO_PLAN = RunPlan(())


@dataclass(frozen=True)
class Ending:
    """Why an evaluation stopped early: a rejection, or the judge's own failure."""

    verdict: Verdict
    message: str
    notes: tuple[str, ...] = ()
    dependence: Dependence | None = None
    """What a wrong output under emulation was seen to change with."""


@dataclass(frozen=True)
class Checked:
    """What the comparison of outputs saw."""

    right_calls: int = 0
    worst_error: WorstError | None = None
    needed_reruns: bool = False
    most_forgiven: int = 0
    rules_disagree: bool = False


@dataclass(frozen=True)
class Execution:
    """How the entry was built and run."""

    dropout_off: bool = False
    weights_copied: bool = True
    has_checker: bool = False
    builds: tuple[BuildInfo, ...] = ()
    failed_build: str | None = None
    compiler: str | None = None
    nvcc: str | None = None
    emulated_launches: int | None = None
    log: str = ""


@dataclass(frozen=True)
class TimedWorkload:
    workload: Workload
    measurement: Measurement
    calls: int
    """How many were checked, with those that are sure to follow."""
    inputs_vary: bool = True
    trivial_answer: str | None = None
    """What would have passed each of its calls, and takes no work."""
    ran_own_kernel: bool | None = None
    efficiency: Efficiency | None = None


@dataclass(frozen=True)
class Timed:
    workloads: tuple[TimedWorkload, ...]
    own_code: OwnCode


@dataclass(frozen=True)
class Evidence:
    device: DeviceInfo
    seed: int
    torch: str | None
    """Its version. None where the referee could not even start its runners."""
    ending: Ending | None = None
    checked: Checked = Checked()
    execution: Execution = Execution()
    timed: Timed | None = None
    plan: RunPlan = _NO_PLAN
    hidden_tests: Literal["none", "passed", "failed"] = "none"
    opened_files: tuple[str, ...] = ()
    device_notes: tuple[str, ...] = ()
    """Why the run did not take the usual way on this machine."""
