"""What the referee and a runner say to each other. Each request names its reply."""

from dataclasses import dataclass
from typing import Literal

from judge.common.codec import Tagged
from judge.problems.problem import Cast
from judge.problems.settings import Mode
from judge.problems.sources import Sources
from judge.problems.workloads import Arguments
from judge.protocol.builds import BuildFailed, BuildSpec, Built
from judge.protocol.profiles import Kernel
from judge.protocol.values import Area, Container, Location, Value
from judge.results.measurement import Signal
from judge.results.result import Verdict

MAX_RUNNER_MESSAGE = 32 * 2**20
MAX_ADDRESS = 2**62
Precision = Literal["own", "float64", "float32", "float16"]
OwnCodeUse = Literal["usual", "measured", "left out"]
Arithmetic = Literal["float16", "tf32", "float32", "float64"]


class Sampled(Tagged, frozen=True):
    """The runner measures each call's span on the GPU."""

    head_start_us: float
    """How long the GPU is kept busy while the host queues the call."""


class Stepped(Tagged, frozen=True):
    """The referee's clock runs from its Go to the runner's Produced."""


class Gated(Tagged, frozen=True):
    """The runner queues each call behind the gate, and the referee times it with its own turns on the GPU."""

    first_ticket: int
    signal: Signal


@dataclass(frozen=True)
class Span:
    """One call on a GPU, as the runner measured it."""

    time_us: float
    host_us: float
    """How long `forward` took to return."""
    events_us: float
    """Between two events around `forward`."""
    mean_gap_us: float = 0.0
    """How long the GPU was idle from one activity to the next."""
    longest_gap_us: float = 0.0
    started_early: bool = False
    """Whether an activity began during the head start, on a stream that does not wait for the current one."""
    by_events: bool = False
    tail_us: float = 0.0
    """How long the GPU went on after `forward` had returned, where its activities cannot be seen."""

    def __post_init__(self) -> None:
        if not (0.001 <= self.time_us < 1e12 and 0 <= self.host_us < 1e12):
            raise ValueError("impossible times")


@dataclass(frozen=True)
class Draw:
    """Where one call's inputs come from: `get_inputs`, the next of `get_test_inputs`, or a saved file."""

    source: Literal["random", "test", "saved"]
    seed: int


class ShareSaved(Tagged, frozen=True):
    """Comes with the descriptor of a failure file, which the runner could not open itself."""


@dataclass(frozen=True)
class Call:
    inputs: Container
    expected: Value | None = None
    """For an entry: the layout of the answer, which says where its output goes."""
    written: tuple[Location, ...] = ()
    """The arguments that are part of the answer. For the reference, those that have been so far."""
    scratch: tuple[int, ...] = ()
    """For the reference: the positions of the arguments that never are."""


@dataclass(frozen=True)
class Perturbation:
    """Moves each floating-point input and weight by a share of itself."""

    sizes: dict[str, float]
    """The rms of that share, by the dtype's name or `float8`. A negative one moves the other way."""
    seed: int


class Open(Tagged, frozen=True):
    """Opens the device. The gate's page comes with it. Reply: Opened."""

    device: Literal["cuda", "cpu"]


class Emulate(Tagged, frozen=True):
    """Turns the CPU into an emulated GPU, for good. Reply: Done."""

    library: str
    seed: int
    alignment: int


class Vary(Tagged, frozen=True):
    """Changes how the emulated GPU runs the calls that follow. Reply: Done."""

    descending: bool
    """Whether a block's threads run from the last to the first. Otherwise they run from the first to the last."""
    zeroed: bool
    """Whether new memory holds zeros instead of NaN."""


class Share(Tagged, frozen=True):
    """Adds a segment, whose descriptor comes with it. Reply: Done."""

    area: Area
    size: int
    is_on_host: bool


class Drop(Tagged, frozen=True):
    """Unmaps an area. Reply: Done."""

    area: Area


class Tidy(Tagged, frozen=True):
    """Gives cached device memory back. Reply: Done."""


class Unload(Tagged, frozen=True):
    """Frees the reference's models, and gives their device memory back. Reply: Unloaded."""


class Unloaded(Tagged, frozen=True):
    memory_held: int
    """What its tensors still take, such as those in the reference's globals."""


class Load(Tagged, frozen=True):
    """Builds the entry's model, or the reference's if there is no entry. Reply: Loaded."""

    problem: Sources
    entry: Sources | None
    seed: int
    precision: Cast | None
    workload: Arguments
    backward: bool
    hidden_tests: Sources | None = None
    """For the reference: the file whose test cases it draws in place of its own."""
    draws_on_device: bool = False
    """Whether large random weights are drawn on the device, in place of torch's own values for the seed."""
    triton_cache: bytes = b""
    """For an entry: what its own prebuild compiled."""


class Survey(Tagged, frozen=True):
    """Checks that a problem's generators take its workloads and tests, each of which has a name. Reply: Surveyed."""

    problem: Sources
    workloads: tuple[tuple[str, Arguments], ...]
    tests: tuple[tuple[str, Arguments], ...]
    most_values: int | None
    """If given, it also finds those whose inputs and weights have more values than this."""


class CheckOutput(Tagged, frozen=True):
    """Calls the problem's own checker. Reply: OutputChecked."""

    inputs: Container
    output: Value
    expected: Value


class Prebuild(Tagged, frozen=True):
    """Loads a model without weights, only to have its code compiled. Reply: PrebuildDone."""

    problem: Sources
    entry: Sources | None
    workloads: tuple[Arguments, ...]
    precision: Cast | None = None
    architecture: str | None = None
    """If given, the entry is also called, without data, as if on such a GPU."""


class Prepare(Tagged, frozen=True):
    """Readies the model for its first call. Reply: Prepared."""

    mode: Mode
    dropout_off: bool
    weights: Container | None = None
    trained: tuple[str, ...] = ()
    """The reference's parameters that have gradients."""


class DrawInputs(Tagged, frozen=True):
    """Fills the inputs area afresh. Reply: Drawn."""

    draws: tuple[Draw, ...]


class RunCalls(Tagged, frozen=True):
    """Makes calls. Replies: for each, Ready and Produced if the referee times it, and Called. Then Finished."""

    calls: tuple[Call, ...]
    timing: Sampled | Stepped | Gated | None = None
    fixed_addresses: bool = False
    """Whether each call's inputs are written over those of the call before."""
    calibration_bytes: int | None = None
    """In place of the model, run the calibration kernel, which writes so many bytes and fills the outputs."""
    watch_kernels: bool = False
    own_code: OwnCodeUse = "usual"


class Go(Tagged, frozen=True):
    pass


class RunReplica(Tagged, frozen=True):
    """Runs a separate copy of the reference: on `missed` to update its state, then on `inputs`. Reply: Called."""

    replica: int
    mode: Mode
    precision: Precision
    missed: tuple[Draw, ...]
    draw: Draw
    inputs: Container
    answer: Value
    written: tuple[Location, ...]
    is_rerun: bool
    """Whether its call may be repeated. Its output then has an area of its own."""
    perturbation: Perturbation | None = None
    """Repeats the last call so, from the state that the copy had before it."""
    makes_other_choices: bool = False
    """Whether it breaks ties the other way, and gives eigenvectors and the like other signs."""


class CountOperations(Tagged, frozen=True):
    """Makes one more call. Reply: Counted."""

    inputs: Container


class Probe(Tagged, frozen=True):
    """Has a probe load and call an entry. Reply: Probed."""

    problem: Sources
    entry: Sources
    seed: int
    mode: Mode
    traces: bool
    """Otherwise a tool watches it from outside."""
    workloads: tuple[tuple[Arguments, bool], ...]
    """The arguments of each, and whether its model gets the test cases too. A trace is of the first alone."""
    backward: bool


class Done(Tagged, frozen=True):
    pass


class Opened(Tagged, frozen=True):
    exports_memory: bool
    """Whether the referee can map its tensors, as the verification timer needs."""


@dataclass(frozen=True)
class LargeDraw:
    """A random weight that was drawn on the device."""

    method: str
    values: int
    seed: int
    """It comes from torch's generator, and so stands for the place in that generator's sequence."""


class Deferring(Tagged, frozen=True):
    """Says that a large weight has no memory until it is read, which could make its constructor fail. No reply."""


class Loaded(Tagged, frozen=True):
    weights: Container
    """The reference's state before its first call."""
    parameters: tuple[str, ...] = ()
    """The names of its `forward`'s."""
    trained: tuple[str, ...] = ()
    has_checker: bool = False
    large_draws: tuple[LargeDraw, ...] = ()


class Surveyed(Tagged, frozen=True):
    model_keys: tuple[str, ...]
    """Those of the workloads' keys that `get_init_inputs` takes."""
    too_large: tuple[int, ...]
    """Their places among the request's workloads and then its tests."""


class OutputChecked(Tagged, frozen=True):
    reason: str | None
    """Why the output is wrong, if it is."""
    compared: Container
    """The tensors that it left to the tolerance rule, by the name of the output that each is to match."""
    unusable_return: str | None = None


class PrebuildDone(Tagged, frozen=True):
    lacks: str
    """The error, if a package or a file was missing."""
    triton_cache: bytes = b""


class Prepared(Tagged, frozen=True):
    weights_copied: bool


class Drawn(Tagged, frozen=True):
    inputs: tuple[Container, ...]
    """Fewer than asked for once the test cases run out."""


class Ready(Tagged, frozen=True):
    """Says that a call's inputs have their places. Reply: Go."""

    addresses: tuple[int, ...]
    """Where the call's input tensors lie in the runner's own memory."""


class Produced(Tagged, frozen=True):
    """Says that `forward` has returned, and where its output lies. Reply: Go."""

    output: Value
    places: tuple[tuple[int, ...], ...]
    """For each of its tensors, the address and then the strides, in bytes."""


class Called(Tagged, frozen=True):
    output: Value
    changed_inputs: tuple[Location, ...] = ()
    """Only the reference's word counts. An entry's inputs are copied back for the referee to see."""
    written: tuple[Location, ...] = ()
    """The arguments that are part of the reference's answer."""
    span: Span | None = None


class Finished(Tagged, frozen=True):
    drew_random_numbers: bool
    peak_memory: int
    kept_inputs: bool = False
    """Whether the model held on to an input after its call, where the addresses were not fixed."""
    launches: int | None = None
    ran_own_kernel: bool | None = None
    own_share: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.own_share or 0) <= 1:
            raise ValueError("a share is out of range")


class Counted(Tagged, frozen=True):
    operations: tuple[tuple[Arithmetic, int], ...]
    missed_some: bool

    def __post_init__(self) -> None:
        if not all(0 < count < 2**63 for _, count in self.operations):
            raise ValueError("a count is out of range")


class Probed(Tagged, frozen=True):
    kernels: tuple[Kernel, ...]


class Export(Tagged, frozen=True):
    """Comes with the descriptor of a chunk of the runner's GPU memory. No reply."""

    address: int
    size: int

    def __post_init__(self) -> None:
        if not (0 <= self.address < MAX_ADDRESS and 0 < self.size < 2**40):
            raise ValueError("memory that cannot be mapped")


class NeedMemory(Tagged, frozen=True):
    """Asks for more shared memory. Reply: Share or Denied."""

    area: Area
    size: int


class Denied(Tagged, frozen=True):
    pass


class NeedBuild(Tagged, frozen=True):
    """Asks for an extension to be built. Reply: Built or BuildFailed."""

    spec: BuildSpec


class Failed(Tagged, frozen=True):
    """Reports an exception, in place of any reply."""

    verdict: Verdict
    message: str


Request = (
    Open | Emulate | Share | Denied | Drop | Tidy | Load | Prepare | DrawInputs | RunCalls | Go | RunReplica | Built
    | BuildFailed | ShareSaved | CountOperations | Probe | Prebuild | Survey | CheckOutput | Vary | Unload
)  # fmt: skip
Reply = (
    Done | Opened | Loaded | Prepared | Drawn | Ready | Produced | Called | Finished | NeedMemory | NeedBuild
    | Failed | Export | Counted | Probed | PrebuildDone | Surveyed | OutputChecked | Deferring | Unloaded
)  # fmt: skip
