"""Judges outputs against the reference, and asks the reference's replicas when they differ."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

import torch

from judge.checking.allclose import allclose_mismatch
from judge.checking.bounds import Bounds
from judge.checking.checker import Checker
from judge.checking.outputs import Outputs, flat, read_outputs
from judge.checking.structure import structure_mismatch
from judge.checking.trivial import TrivialAnswers, TrivialOutputs
from judge.common.errors import JudgeError, ProblemError
from judge.evaluation.own_checker import OwnChecker, shape_mismatch
from judge.evaluation.reference import Case, Reference, Replica
from judge.evaluation.reruns import Rerunner
from judge.protocol.arena import Arena
from judge.protocol.values import Value, tensors

_WARM_UP_VALUES = 2**16


class Oracle:
    def __init__(self, reference: Reference, checker: Checker, make_room: Callable[[], None]) -> None:
        self._reference = reference
        self._problem = reference.problem
        self._make_room = make_room
        self._own_checker = OwnChecker(reference)
        self.rerunner = Rerunner(reference, make_room)
        self.checker = checker
        self._trivial_answers, self._trivial_outputs = TrivialAnswers(), TrivialOutputs()
        self._compares_rules = self._other_rule_passes = reference.context.job.compare_rules
        self._rule_failed = False

    @property
    def trivial_answer(self) -> str | None:
        """What would have passed every call so far, and takes no work."""
        return self._trivial_answers.found() or self._trivial_outputs.found()

    def mismatch(self, case: Case, output: Value, layout: Value, arena: Arena) -> str | None:
        """Says what is wrong with an entry's output, whose tensors lie in `arena` where `layout` says."""
        if isinstance(got := self._to_compare(case, output, layout, arena), str):
            return got
        answer, bounds = self._reference.outputs(case), self.bounds(case, got)
        inputs = list(map(self._reference.client.arena.tensor, tensors(case.inputs).values()))
        ours = partial(self.checker.mismatch, got, bounds, inputs)
        theirs = partial(
            allclose_mismatch, got, {name: answer[name] for name in got}, self._problem, self.checker.chunk
        )
        rule, other_rule = (theirs, ours) if self._problem.allclose else (ours, theirs)
        wrong = rule()
        self._other_rule_passes = self._other_rule_passes and not other_rule()
        if wrong:
            self._rule_failed = True
            self._require_a_full_check(wrong, got, bounds)
            bounds.clear()  # They can hold as much memory as the next run needs.
            self.require_repeatable(case)
        elif case.draw.source == "random" and self._reference.has_checker:
            self._trivial_outputs.try_on(answer, partial(self.checker_passes, case))
        elif case.draw.source == "random":
            self._trivial_answers.try_on(answer, inputs, partial(self._would_pass, bounds))
        return wrong

    def warm_up(self, case: Case) -> None:
        """Compares a few values with themselves, since a GPU loads each kernel of a comparison at its first use."""
        with self._reference.client.lock.shared():
            some = {name: flat(each)[:_WARM_UP_VALUES] for name, each in self._reference.outputs(case).items()}
            for name, bounds in self.checker.bounds(some, lambda precision, perturbation: {}).items():
                bounds.compare(some[name])
                next(bounds.off_indices(some[name]), None)

    def would_accept(self, case: Case, output: Value, arena: Arena) -> bool:
        """Judges an output by the tolerance rule, without a trace in the result.

        A problem's own checker is not asked, since an index that was never written could crash it.
        """
        if structure_mismatch(output, case.answer):
            return False
        with self._reference.client.lock.shared():
            return self._passes(case, read_outputs(case.answer, arena, case.number_dtype, output))

    def checker_passes(self, case: Case, got: Outputs) -> bool:
        """Says whether the problem's own checker accepts these tensors in place of the answer's."""
        return self._passes(case, self._own_checker.examine(case, case.answer, got))

    def bounds(self, case: Case, names: Collection[str]) -> dict[str, Bounds]:
        answer = {name: tensor for name, tensor in self._reference.outputs(case).items() if name in names}
        return self.checker.bounds(answer, partial(self.rerunner.run, case))

    def rules_disagree(self, accepted: bool) -> bool:
        """Says whether the judge's rule and `allclose` differed on the calls that were made."""
        if accepted:
            return self._compares_rules and not self._other_rule_passes
        return self._rule_failed and self._other_rule_passes

    def require_repeatable(self, case: Case) -> None:
        """Raises ProblemError if the reference disagrees with itself, so that no entry is blamed for that."""
        if different := self.replica_mismatch(self._reference.new_replica(), case, unless_broken=True):
            raise ProblemError(
                f"The reference of {self._problem.id} is random: given the same inputs twice, it differs from itself. "
                f"Pass random values in from get_inputs().\n{different}"
            )

    def replica_mismatch(self, replica: Replica, case: Case, unless_broken: bool = False) -> str | None:
        self._make_room()
        output = self._reference.ask(replica, case)
        if output is None:
            return None if unless_broken else "it cannot run"
        if different := (shape_mismatch if self._reference.has_checker else structure_mismatch)(output, case.answer):
            return different
        if isinstance(got := self._to_compare(case, output, output, self._reference.client.arena), str):
            return got
        checker = Checker(self.checker.tolerance, self.checker.chunk, self.checker.device_for)
        answer = {name: tensor for name, tensor in self._reference.outputs(case).items() if name in got}
        return checker.mismatch(
            got, checker.bounds(answer, partial(Rerunner(self._reference, self._make_room).run, case))
        )

    def _require_a_full_check(self, wrong: str, got: Outputs, bounds: Mapping[str, Bounds]) -> None:
        """Raises JudgeError for an output that may be right, had there been memory to widen its bounds."""
        missed = {name: each for name, each in bounds.items() if each.was_missed}
        lacked_room = self._reference.replica_lacked_room or any(each.lacked_room for each in missed.values())
        if self._problem.allclose or not (missed and lacked_room):
            return
        if not any(each.is_far_off(got[name]) for name, each in missed.items()):
            raise JudgeError(
                "its output differs a little from the reference's, and this device has no room for the runs that tell "
                f"rounding from a bug. Judge it on a device with more memory.\n{wrong}"
            )

    def _to_compare(self, case: Case, output: Value, layout: Value, arena: Arena) -> Outputs | str:
        """Gives the tensors that a tolerance rule has to compare, or says what is wrong before it comes to that."""
        if not self._reference.has_checker:
            return structure_mismatch(output, layout) or read_outputs(layout, arena, case.number_dtype, output)
        if different := shape_mismatch(output, layout):
            return different
        return self._own_checker.examine(case, output, read_outputs(layout, arena, case.number_dtype, output))

    def _passes(self, case: Case, got: Outputs | str) -> bool:
        """Says whether the tolerance rule passes these. It reruns the reference only if the entry has needed that."""
        if isinstance(got, str):
            return False
        bounds = self.bounds(case, got)
        if self.checker.needed_reruns and not self._problem.allclose:
            return all(each.check(got[name]).passes(each.tolerance.share) for name, each in bounds.items())
        return all(self._would_pass(bounds, name, got[name]) for name in bounds)

    def _would_pass(self, bounds: Mapping[str, Bounds], name: str, got: torch.Tensor) -> bool:
        """Judges by what the entry's own output has shown of the bounds, so it costs no run of the reference."""
        if self._problem.allclose:
            return not allclose_mismatch({name: got}, {name: bounds[name].answer}, self._problem, self.checker.chunk)
        return bounds[name].holds(got)
