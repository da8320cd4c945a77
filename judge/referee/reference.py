"""The reference's side of a run. Whatever goes wrong here is the problem's fault."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from judge.common.errors import JudgeError, MisfitError, ProblemError
from judge.devices.host import available_memory
from judge.protocol.channel import ProtocolError
from judge.protocol.messages import (
    Call,
    Called,
    Counted,
    CountOperations,
    Done,
    Draw,
    DrawInputs,
    Drawn,
    LendSaved,
    Load,
    Loaded,
    Precision,
    Prepare,
    Prepared,
    RunTwin,
    Signal,
    Timing,
)
from judge.protocol.values import Area, Container, Foreign, Location, Value, leaves, place_name, stored_size, tensors
from judge.referee.audit import Calibration, Effort, take_readings
from judge.referee.batches import Driver
from judge.referee.checker import Outputs, read_outputs
from judge.referee.cpu_clock import CpuClock
from judge.referee.endings import RejectionError
from judge.referee.gpu_clock import GpuClock
from judge.referee.pool import Line
from judge.referee.readings import Reading
from judge.referee.remote import Remote
from judge.referee.venue import Venue
from judge.results.result import Verdict
from judge.workspace.settings import Mode

_BEYOND_ANY_CACHE = 2**28


@dataclass(frozen=True)
class Case:
    """One call. Its tensors lie in the reference's arena until the next batch is drawn."""

    index: int
    draw: Draw
    inputs: Container
    answer: Value


@dataclass
class Twin:
    """A separate copy of the reference in its runner."""

    number: int
    mode: Mode
    precision: Precision
    calls_seen: int = 0
    broken: bool = False


class Reference:
    weights: Container
    latest: Case

    def __init__(self, venue: Venue, line: Line, seed: int, step_limit_s: float) -> None:
        problem = venue.job.problem
        self._venue = venue
        self._problem = problem
        self._seed = seed
        self._step_limit_s = step_limit_s
        self._twins = 0
        self.remote = Remote(
            venue, line, {"problem": problem.sources}, int(0.9 * available_memory()), is_reference=True
        )
        self.driver = Driver(self.remote, venue.device.timing, CpuClock(self.remote, self.remote.arena))
        self.is_spent = False
        """Whether its process holds what another run should not inherit."""
        self.may_be_damaged = False
        """Whether something has failed in its process, which can leave a GPU context unusable."""
        self.load_s = 0.0
        self.history: list[Draw] = []
        self.changed_inputs: set[Location] = set()
        self.input_size = self.output_size = 0
        """The bytes of one ordinary call."""

    def load(self, dropout_off: bool) -> None:
        """Starts from a fresh model, also when called again."""
        self.history.clear()
        with self._step("while loading"):
            if replay := self._venue.job.replay:
                with open(replay, "rb") as saved:
                    self.remote.request(LendSaved(), Done, [saved.fileno()])
            load = Load(self._problem.sources, None, self._seed, self._problem.precision)
            self.weights = self.remote.request(load, Loaded).weights
            self.remote.request(Prepare(self._problem.mode, dropout_off), Prepared)
        self.load_s = self.remote.used_s

    def answer(self, draws: Sequence[Draw], timed: bool) -> list[Case]:
        """Empty once the edge inputs run out."""
        with self._step("while drawing inputs"):
            self._reserve("inputs", len(draws), self.input_size)
            drawn = self.remote.request(DrawInputs(tuple(draws)), Drawn).inputs[: len(draws)]
            for inputs in drawn:
                self._validate(inputs, "input")
        if not drawn:
            return []
        with self._step("in forward"):
            self._reserve("outputs", len(drawn), self.output_size)
            replies = self.driver.run([Call(inputs) for inputs in drawn], timed, reveal=lambda: None)
            for reply in replies:
                self._validate(reply.output, "output")
                self.changed_inputs.update(reply.changed_inputs)
        cases = []
        for draw, inputs, reply in zip(draws, drawn, replies, strict=False):
            cases.append(Case(len(self.history), draw, inputs, reply.output))
            self.history.append(draw)
        self.latest = cases[-1]
        if draws[0].source == "random" or not self.input_size:
            self.input_size = max(stored_size(case.inputs) for case in cases)
            self.output_size = max(stored_size(case.answer) for case in cases)
        return cases

    def calibrate(self, case: Case, effort: Effort) -> Calibration | None:
        """Spoils the case's answer. None if the outside clock does not work here."""
        remote, call = self.remote, Call(case.inputs, case.answer)
        # A switch takes longer once a call has pushed the referee's context out of the cache.
        touched = min(self.input_size + stored_size(self.weights), _BEYOND_ANY_CACHE)
        driver = Driver(remote, Timing.GATED, self.driver.cpu_clock, stand_in=touched)

        def play(count: int, signal: Signal) -> list[Reading]:
            found = driver.run_outside([call] * count, clock, signal)
            return [reading for _, reading in found if reading.matches(remote.arena)]

        with self._step("while the outside clock is calibrated"), remote.lock.exclusive():
            driver.run([call], timed=True, reveal=lambda: None)
            while len(driver.samples_us) < effort.calls // 2:
                driver.run([call] * effort.calls, timed=True, reveal=lambda: None)
            with closing(GpuClock(self._venue.device, remote, remote.arena)) as clock:
                readings = take_readings(play, effort, driver.gated_us())
        return Calibration(readings.taken, driver.samples_us) if readings else None

    def count_operations(self, case: Case) -> Counted:
        """Its last call, since a twin would miss it."""
        self.remote.used_s, self.remote.limit_s = 0.0, self._step_limit_s
        try:
            return self.remote.request(CountOperations(case.inputs), Counted)
        except (JudgeError, RejectionError):
            self.is_spent = True
            return Counted((), missed_some=True)

    def footprint(self) -> int:
        """The device memory that one model needs for a call."""
        return max(self.driver.peak_memory, self.input_size + self.output_size + stored_size(self.weights))

    def outputs(self, case: Case) -> Outputs:
        return read_outputs(case.answer, self.remote.arena)

    def new_twin(self, mode: Mode | None = None, precision: Precision = "own") -> Twin:
        self._twins += 1
        return Twin(self._twins, mode or self._problem.mode, precision)

    def ask(self, twin: Twin, case: Case) -> Value | None:
        """The twin's output, once it has seen the same earlier calls. None if it cannot run.

        Its tensors last until a twin is asked again. Those in float64 have a place of their own.
        """
        if twin.broken or self.remote.has_ended:
            return None
        self.is_spent = True
        missed = tuple(self.history[twin.calls_seen : case.index])
        twin.calls_seen = case.index + 1
        request = RunTwin(twin.number, twin.mode, twin.precision, missed, case.draw, case.inputs)
        with self._step("on a second run"):
            self.remote.limit_s *= 1 + len(missed)
            try:
                output = self.remote.request(request, Called).output
            except RejectionError:
                twin.broken = self.may_be_damaged = True
                return None
            self._validate(output, "output")
        return output

    def _reserve(self, area: Area, calls: int, size: int) -> None:
        """Ahead of the batch, because mapping memory in the middle of one would hold it up."""
        if calls > 1 and size:
            missing = calls - sum(capacity // size for capacity in self.remote.arena.sizes(area))
            if missing > 0:
                self.remote.share(area, missing * size)

    def _validate(self, value: Value, role: str) -> None:
        for location, leaf in leaves(value):
            if isinstance(leaf, Foreign):
                allowed = "tensors, numbers, strings and None, in tuples, lists and dicts"
                cause = f"{place_name(role, location)} is {leaf.description}. The judge handles {allowed}."
                raise RejectionError(Verdict.RUNTIME_ERROR, cause)
        for tensor in tensors(value).values():
            self.remote.arena.tensor(tensor)
        if role == "output" and all(getattr(leaf, "value", 0) is None for _, leaf in leaves(value)):
            raise RejectionError(Verdict.RUNTIME_ERROR, "it returns nothing, so there is nothing to check")

    @contextmanager
    def _step(self, when: str) -> Iterator[None]:
        self.remote.used_s, self.remote.limit_s = 0.0, self._step_limit_s
        try:
            yield
        except ProtocolError as error:
            self.may_be_damaged = True
            raise ProblemError(f"The reference of {self._problem.id} sent {error}.") from None
        except RejectionError as error:
            self.may_be_damaged = True
            if error.verdict is Verdict.JUDGE_ERROR:
                raise JudgeError(f"in the reference: {error.message}") from None
            if error.verdict is Verdict.MEMORY_LIMIT:
                name = self._venue.device.info.name
                raise MisfitError(f"The problem does not fit on {name}. {when.capitalize()}: {error.message}") from None
            raise ProblemError(f"The reference of {self._problem.id} fails {when}: {error.message}") from None
