"""Tries each kind of trivial answer on one set of random inputs after another."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, pairwise, takewhile

import torch

from judge.authoring.checks.junk import Allowance, Answer, keeping_largest, median
from judge.authoring.checks.junk_findings import Junk, junk_findings, varying_findings
from judge.authoring.checks.subject import Subject
from judge.authoring.checks.tally import Tally, wants_more
from judge.checking.outputs import flat, read_outputs
from judge.checking.structure import structure_mismatch
from judge.evaluation.own_checker import shape_mismatch
from judge.evaluation.reference import Case
from judge.problems.workloads import Arguments
from judge.protocol.arena import Arena, same_bytes, view_bytes
from judge.protocol.jobs import Finding
from judge.protocol.messages import Precision
from judge.protocol.values import Container, Location, TensorValue, Value, leaves, place_name, tensors
from judge.workers.context import RunContext

_DRAWS_ON_THE_SAME_WEIGHTS = 10


class JunkTrials:
    def __init__(self, context: RunContext, workload: Arguments, keeps_state: bool) -> None:
        self._context = context
        self._workload = workload
        self._keeps_state = keeps_state
        self._draws = 0
        self._tallies: dict[Junk, Tally] = defaultdict(Tally)
        self._by_output: dict[Junk, Tally] = defaultdict(Tally)
        """The tallies of each output alone, where there are several."""
        self._medians: dict[tuple[str, torch.dtype], list[torch.Tensor]] = defaultdict(list)
        self._input_tensors: dict[Location, None] = {}
        self._varying: set[Location] = set()
        self._inseparable: list[Location] = []
        """The inputs that the reference refuses when they come from another call than the rest."""
        self._failed: set[Precision] = set()
        self._usual: dict[str, Allowance | None] = {}

    def run(self) -> Iterator[Finding]:
        start = time.monotonic()
        is_quick = self._context.job.in_bulk and self._context.device.info.kind == "cuda"

        def goes_on() -> bool:
            return wants_more(self._draws, time.monotonic() - start, self._tallies.values(), is_quick)

        for series in takewhile(lambda _: goes_on(), count(1)):
            with closing(Subject(self._context, self._workload, series)) as subject:
                self._try_series(subject, goes_on)
        yield from varying_findings(list(self._input_tensors), self._varying)
        yield from junk_findings(
            self._tallies, self._by_output, self._inseparable, self._context.job.problem.settings.tolerance
        )

    def _try_series(self, subject: Subject, goes_on: Callable[[], bool]) -> None:
        """Tries calls on one set of weights. Stops if a replica fails, which can break its process or GPU context."""
        self._mixing = subject.reference.new_replica()
        rerunner = subject.oracle.rerunner
        for precision in self._failed:
            rerunner.give_up(precision)
        # Each run has weights of its own, and some suit a trivial answer better than others.
        is_short = subject.reference.weights.items or self._keeps_state
        end = self._draws + _DRAWS_ON_THE_SAME_WEIGHTS if is_short else math.inf
        while self._draws < end and goes_on():
            with subject.drawn(max(2, subject.batch_size())) as cases:
                for other, case in pairwise(cases):
                    (self._try_on_checker if subject.reference.has_checker else self._try_all)(subject, case, other)
                    self._draws += 1
                    if self._mixing.broken or rerunner.failed != self._failed:
                        self._failed = rerunner.failed
                        return

    def _try_all(self, subject: Subject, case: Case, other: Case) -> None:
        arena, answers = subject.reference.client.arena, subject.answers(case, self._usual)
        others = {location: flat(tensor) for location, tensor in subject.outputs(other.answer).items()}
        for location, values in others.items():
            self._medians[location, values.dtype].append(median(values))
        inputs = [flat(tensor) for tensor in map(arena.tensor, tensors(case.inputs).values()) if tensor.numel()]
        passes = {place: self._passing(place, answer, inputs, others.get(place)) for place, answer in answers.items()}
        for kind in ("zeros", "constant", "input", "other_draw"):
            self._tallies[kind, None].add(all(passed[kind] for passed in passes.values()))
        trimmed = [passed["largest"] for passed in passes.values() if "largest" in passed]
        self._tallies["largest", None].add(bool(trimmed) and all(trimmed))
        if len(passes) > 1:
            self._tallies["mixed", None].add(all(any(passed.values()) for passed in passes.values()))
            for location, passed in passes.items():
                for kind in ("input", "other_draw", "largest"):
                    self._by_output[kind, location].add(passed.get(kind, False))

        def passes_rule(output: Value) -> bool:
            got = subject.outputs(output)
            return all(answer.is_met_by(flat(got[name])) for name, answer in answers.items())

        self._try_redrawn(subject, case, other, passes_rule)
        self._usual = {name: answer.allowance() for name, answer in answers.items()}

    def _try_on_checker(self, subject: Subject, case: Case, other: Case) -> None:
        """Tries whole answers on the problem's own checker, and each output alone beside the right others."""
        reference, passes = subject.reference, partial(subject.oracle.checker_passes, case)
        answer, others = reference.outputs(case), reference.outputs(other)
        arena = reference.client.arena
        inputs = list(map(arena.tensor, tensors(case.inputs).values()))
        trivial = {
            "zeros": {name: torch.zeros_like(each) for name, each in answer.items()},
            "constant": {name: _constant_like(each) for name, each in answer.items()},
            "input": {name: _input_like(each, inputs) for name, each in answer.items()},
        }
        if not shape_mismatch(other.answer, case.answer):
            trivial["other_draw"] = others
        for kind, got in trivial.items():
            self._tallies[kind, None].add(passes(got))
            for name in got if len(got) > 1 and kind in ("zeros", "other_draw") else ():
                self._by_output[kind, name].add(passes(answer | {name: got[name]}))
        self._try_redrawn(subject, case, other, lambda output: passes(read_outputs(output, arena, case.number_dtype)))

    def _passing(
        self, location: str, answer: Answer, inputs: list[torch.Tensor], other: torch.Tensor | None
    ) -> dict[str, bool]:
        """Says which trivial answers pass for one output. `largest` is left out where it would zero nothing."""
        earlier, change = self._medians[location, answer.values.dtype], keeping_largest(answer.values)
        return {
            "zeros": answer.is_met_by(answer.values.new_zeros(1)),
            "constant": bool(earlier) and answer.is_met_by(median(torch.cat(earlier))),
            "input": any(map(answer.is_met_by, inputs)),
            "other_draw": other is not None and answer.is_met_by(other),
        } | ({"largest": answer.is_met_by(answer.values, change)} if change else {})

    def _try_redrawn(self, subject: Subject, case: Case, other: Case, passes: Callable[[Value], bool]) -> None:
        arena, own, redrawn = subject.reference.client.arena, dict(leaves(case.inputs)), dict(leaves(other.inputs))
        self._input_tensors |= dict.fromkeys(tensors(case.inputs))
        changed = [place for place in own if place not in redrawn or not _is_same(own[place], redrawn[place], arena)]
        self._varying.update(changed)
        # With one input changed, the answer is the other draw's.
        for location in changed if len(changed) > 1 else ():
            if subject.reference.may_change(location):
                continue  # It may be a buffer, whose old contents nobody needs.
            if location in self._inseparable or location not in redrawn or subject.reference.client.has_ended:
                continue
            mixed = _with_leaf(case.inputs, location, redrawn[location])
            if self._keeps_state:
                self._mixing = subject.reference.new_replica()  # The last mixed call has changed the last one's state.
            output = subject.reference.ask(self._mixing, replace(case, inputs=mixed))
            if output is None:
                self._inseparable.append(location)
                return
            passed = not structure_mismatch(output, case.answer) and passes(output)
            self._tallies["redrawn", place_name("input", location)].add(passed)


def _constant_like(output: torch.Tensor) -> torch.Tensor:
    return output.flatten()[:1].expand(output.numel()).view(output.shape)


def _input_like(output: torch.Tensor, inputs: list[torch.Tensor]) -> torch.Tensor:
    """Gives a floating-point input that could be handed back as this output, or else zeros."""
    alike = (each for each in inputs if (each.dtype, each.shape) == (output.dtype, output.shape))
    return next(filter(torch.is_floating_point, alike), torch.zeros_like(output))


def _is_same(one: Value, other: Value, arena: Arena) -> bool:
    if isinstance(one, TensorValue) and isinstance(other, TensorValue):
        alike = one.same_kind(other) and (one.strides, one.offset) == (other.strides, other.offset)
        return alike and same_bytes(*(view_bytes(arena.raw(each.slot), each) for each in (one, other)))
    return one == other


def _with_leaf(container: Container, location: Location, leaf: Value) -> Container:
    items = dict(container.items)
    inner = items[location[0]]
    items[location[0]] = _with_leaf(inner, location[1:], leaf) if isinstance(inner, Container) else leaf
    return Container(container.kind, tuple(items.items()), container.named)
