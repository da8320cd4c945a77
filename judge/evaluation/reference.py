"""The reference's side of a run. Whatever goes wrong here is the problem's fault."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from msgspec import structs

from judge.checking.outputs import Outputs, read_outputs
from judge.common.errors import JudgeError, MisfitError, ProblemError
from judge.devices.host import available_memory
from judge.problems.settings import Mode
from judge.problems.sources import Sources
from judge.problems.workloads import Arguments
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
    LargeDraw,
    Load,
    Perturbation,
    Precision,
    Prepare,
    Prepared,
    RunCalls,
    RunReplica,
    ShareSaved,
    Tidy,
)
from judge.protocol.values import (
    Area,
    Container,
    Foreign,
    Location,
    Value,
    leaves,
    named_leaves,
    place_name,
    stored_size,
    tensors,
)
from judge.results.result import Verdict
from judge.timing.choice import timer_for
from judge.workers import limits
from judge.workers.batches import Batches
from judge.workers.client import RunnerClient
from judge.workers.context import RunContext
from judge.workers.endings import RejectionError
from judge.workers.pool import Connection


@dataclass(frozen=True)
class Case:
    """One call. Its tensors lie in the reference's arena until the next batch is drawn."""

    index: int
    draw: Draw
    inputs: Container
    answer: Value
    written: tuple[Location, ...] = ()
    """The arguments that are part of the answer."""

    @property
    def number_dtype(self) -> torch.dtype:
        """The dtype that a Python float in the answer counts as, since it comes from some tensor's `.item()`."""
        given = {value.dtype for value in tensors(self.inputs).values() if "float" in value.dtype}
        return torch.float64 if given == {"float64"} else torch.float32


@dataclass
class Replica:
    """A separate copy of the reference in its runner."""

    number: int
    mode: Mode
    precision: Precision
    is_rerun: bool = False
    makes_other_choices: bool = False
    calls_seen: int = 0
    broken: bool = False


def reference_client(context: RunContext, connection: Connection) -> RunnerClient:
    code = {"problem": context.job.problem.sources}
    return RunnerClient(context, connection, code, int(0.9 * available_memory()), is_reference=True)


def reference_error(context: RunContext, when: str, error: RejectionError) -> Exception:
    """Gives the error for a failure in the reference's runner, which is never an entry's fault."""
    if error.verdict is Verdict.JUDGE_ERROR:
        return JudgeError(f"in the reference: {error.message}")
    if error.verdict is Verdict.MEMORY_LIMIT:
        return MisfitError(
            f"The problem does not fit on {context.device.info.name}. {when.capitalize()}: {error.message}"
        )
    return ProblemError(f"The reference of {context.job.problem.id} fails {when}: {error.message}")


class Reference:
    weights = Container("dict", ())
    latest: Case

    def __init__(
        self,
        context: RunContext,
        client: RunnerClient,
        seed: int,
        workload: Arguments,
        hidden_tests: Sources | None = None,
    ) -> None:
        self.context = context
        self.problem = context.job.problem
        self.client = client
        self.seed = seed
        self.workload = workload
        self._hidden_tests = hidden_tests
        self.replica_count = 0
        self.has_checker = False
        self.large_draws: tuple[LargeDraw, ...] = ()
        self.trained: tuple[str, ...] = ()
        """Its parameters that have gradients."""
        self.batches = Batches(self.client)
        self.timer = timer_for(context, self.batches, self.client.arena)
        self.keeps_inputs = False
        """Whether it has held on to an input after a call."""
        self.is_spent = False
        """Whether its process holds what another run should not inherit."""
        self.may_be_damaged = False
        """Whether something has failed in its process, which can leave a GPU context unusable."""
        self.replica_lacked_room = False
        """Whether the last run of a replica failed for lack of memory."""
        self.dropout_off = False
        self.load_s = 0.0
        self.history: list[Draw] = []
        self.changed_inputs: set[Location] = set()
        self._written: tuple[Location, ...] = ()
        self._scratch: tuple[int, ...] = ()
        self.input_size = self.output_size = 0
        """The bytes of one ordinary call."""

    def load(self, dropout_off: bool) -> None:
        """Starts from a fresh model, also when called again."""
        self.history.clear()
        self.dropout_off = dropout_off
        with self.step("while loading"):
            if replay := self.context.job.replay:
                with open(replay, "rb") as saved:
                    self.client.request(ShareSaved(), Done, [saved.fileno()])
            loaded = self.client.load(structs.replace(self.loading(None), hidden_tests=self._hidden_tests))
            self.weights, self._scratch = loaded.weights, self.problem.scratch_positions(loaded.parameters)
            self.trained, self.has_checker = loaded.trained, loaded.has_checker
            self.large_draws = loaded.large_draws
            self.client.request(Prepare(self.problem.mode, dropout_off, trained=self.trained), Prepared)
        self.load_s = self.client.used_s

    def loading(self, entry: Sources | None) -> Load:
        """Gives the request that builds this model, or an entry's for the same workload and from the same seed."""
        problem, context = self.problem, self.context
        return Load(
            problem.sources,
            entry,
            self.seed,
            problem.precision,
            self.workload,
            problem.settings.backward,
            draws_on_device=context.draws_on_device,
            triton_cache=context.job.triton_cache if entry else b"",
        )

    def renew_time_limit(self) -> None:
        self.client.renew_time_limit(limits.reference_step_limit_s(self.context.job))

    def survived_failure(self) -> bool:
        """Notes that something failed in its process, and says whether that and its GPU context still work."""
        self.may_be_damaged = self.is_spent = True
        self.renew_time_limit()
        try:
            return not self.client.has_ended and bool(self.client.request(Tidy(), Done))
        except RejectionError:
            return False

    def answer(self, draws: Sequence[Draw], timed: bool) -> list[Case]:
        """Draws each call's inputs and runs the reference on them. Gives nothing once the test cases run out."""
        with self.step("while drawing inputs"):
            self._reserve("inputs", len(draws), self.input_size)
            drawn = self.client.request(DrawInputs(tuple(draws)), Drawn).inputs[: len(draws)]
            for inputs in drawn:
                self._validate(inputs, "input")
        if not drawn:
            return []
        with self.step("in forward"):
            self._reserve("outputs", len(drawn), self.output_size)
            batch = RunCalls(tuple(map(self._call, drawn)))
            replies = [answer.reply for answer in self.timer.run(batch)] if timed else self.batches.run(batch)
            self.keeps_inputs |= self.batches.last.kept_inputs
            for reply in replies:
                self._validate(reply.output, "output")
                self.changed_inputs.update(reply.changed_inputs)
                self._written = tuple(dict.fromkeys((*self._written, *reply.written)))
        cases = []
        for draw, inputs, reply in zip(draws, drawn, replies, strict=False):
            cases.append(Case(len(self.history), draw, inputs, reply.output, reply.written))
            self.history.append(draw)
        self.latest = cases[-1]
        if draws[0].source == "random" or not self.input_size:
            self.input_size = max(stored_size(case.inputs) for case in cases)
            self.output_size = max(stored_size(case.answer) for case in cases)
        return cases

    def may_change(self, location: Location) -> bool:
        """Says whether an entry may write to that argument."""
        return location in self.changed_inputs or location[0] in self._scratch or location[:1] in self._written

    def count_operations(self, case: Case) -> Counted:
        """Counts the arithmetic of one more call. It must be the last, since a replica would miss it."""
        self.renew_time_limit()
        try:
            return self.client.request(CountOperations(case.inputs), Counted)
        except (JudgeError, RejectionError):
            self.is_spent = True
            return Counted((), missed_some=True)

    def footprint(self) -> int:
        """Gives the device memory that one model needs for a call."""
        return max(self.batches.last.peak_memory, self.input_size + self.output_size + stored_size(self.weights))

    def outputs(self, case: Case) -> Outputs:
        return read_outputs(case.answer, self.client.arena, case.number_dtype)

    def new_replica(
        self,
        mode: Mode | None = None,
        precision: Precision = "own",
        is_rerun: bool = False,
        makes_other_choices: bool = False,
    ) -> Replica:
        self.replica_count += 1
        return Replica(self.replica_count, mode or self.problem.mode, precision, is_rerun, makes_other_choices)

    def ask(self, replica: Replica, case: Case, perturbation: Perturbation | None = None) -> Value | None:
        """Runs a replica on a call, once it has seen the same earlier calls. Gives None if it cannot run.

        With a perturbation, it repeats its last call. The tensors last until a replica of its kind is asked again.
        """
        if replica.broken or self.client.has_ended:
            return None
        missed = tuple(self.history[replica.calls_seen : case.index])
        replica.calls_seen = case.index + 1
        call = (case.draw, case.inputs, case.answer, case.written)
        request = RunReplica(
            replica.number,
            replica.mode,
            replica.precision,
            missed,
            *call,
            replica.is_rerun,
            perturbation,
            replica.makes_other_choices,
        )
        with self.step("on a second run"):
            self.client.limit_s *= 1 + len(missed)
            try:
                output = self.client.request(request, Called).output
                self.replica_lacked_room = False
            except RejectionError as error:
                self.replica_lacked_room = error.verdict is Verdict.MEMORY_LIMIT
                # Perturbed inputs may be ones that it refuses, such as a matrix that is no longer definite.
                replica.broken, self.may_be_damaged, self.is_spent = perturbation is None, True, True
                return None
            self._validate(output, "output")
        return output

    def _call(self, inputs: Container) -> Call:
        ignored = range(len(inputs.items)) if self.problem.only_output_counts else self._scratch
        return Call(inputs, written=self._written, scratch=tuple(ignored))

    def _reserve(self, area: Area, calls: int, size: int) -> None:
        """Shares memory for a whole batch, since mapping it in the middle of one would hold that up."""
        if calls > 1 and size:
            missing = calls - sum(capacity // size for capacity in self.client.arena.sizes(area))
            if missing > 0:
                self.client.share(area, missing * size)

    def _validate(self, value: Value, role: str) -> None:
        named = (
            named_leaves(value) if role == "output" else ((place_name(role, at), leaf) for at, leaf in leaves(value))
        )
        for name, leaf in named:
            if isinstance(leaf, Foreign):
                allowed = "tensors, numbers, strings and None, in tuples, lists and dicts"
                cause = f"{name} is {leaf.description}. The judge handles {allowed}."
                raise RejectionError(Verdict.RUNTIME_ERROR, cause)
        for tensor in tensors(value).values():
            self.client.arena.tensor(tensor)
        if role == "output" and all(getattr(leaf, "value", 0) is None for _, leaf in leaves(value)):
            raise RejectionError(Verdict.RUNTIME_ERROR, "it returns nothing, so there is nothing to check")

    @contextmanager
    def step(self, when: str) -> Iterator[None]:
        """Gives its runner a fresh time limit, and blames a failure on the problem. `when` goes into the message."""
        self.renew_time_limit()
        try:
            yield
        except ProtocolError as error:
            self.may_be_damaged = True
            raise ProblemError(f"The reference of {self.problem.id} sent {error}.") from None
        except RejectionError as error:
            self.may_be_damaged = True
            raise reference_error(self.context, when, error) from None
