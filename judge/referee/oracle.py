"""Judges outputs against the reference, and asks the reference's twins when they differ."""

from collections.abc import Callable
from functools import cache, partial

from judge.common.errors import ProblemError
from judge.protocol.arena import Arena
from judge.protocol.values import Value
from judge.referee.allclose import allclose_mismatch
from judge.referee.checker import Checker, Outputs, read_outputs
from judge.referee.reference import Case, Reference, Twin
from judge.referee.structure import structure_mismatch
from judge.workspace.problem import Problem


class Oracle:
    def __init__(
        self,
        reference: Reference,
        problem: Problem,
        chunk: int,
        make_room: Callable[[], None],
        compare_rules: bool = False,
    ) -> None:
        self._reference = reference
        self._problem = problem
        self._make_room = make_room
        self._exact = reference.new_twin(precision="float64")
        self.checker = Checker(problem.settings.tolerance, chunk)
        self._other_rule_passes = compare_rules
        self._rule_failed = False
        self._compares_rules = compare_rules

    def mismatch(self, case: Case, output: Value, arena: Arena) -> str | None:
        """What is wrong with an entry's output, whose tensors lie in `arena` where the answer's do."""
        if different := structure_mismatch(output, case.answer):
            return different
        got = read_outputs(case.answer, arena, constants=output)
        answer = self._reference.outputs(case)
        ours = partial(self.checker.mismatch, got, answer, self.truth(self._exact, case))
        theirs = partial(allclose_mismatch, got, answer, self._problem, self.checker.chunk)
        rule, other_rule = (theirs, ours) if self._problem.allclose else (ours, theirs)
        wrong = rule()
        self._other_rule_passes = self._other_rule_passes and not other_rule()
        if wrong:
            self._rule_failed = True
            self.require_repeatable(case)
        return wrong

    def rules_disagree(self, accepted: bool) -> bool:
        """On the calls that were made. A rejection ends them."""
        if accepted:
            return self._compares_rules and not self._other_rule_passes
        return self._rule_failed and self._other_rule_passes

    def require_repeatable(self, case: Case) -> None:
        """Nobody is failed for disagreeing with a reference that disagrees with itself."""
        if different := self.twin_mismatch(self._reference.new_twin(), case, unless_broken=True):
            raise ProblemError(
                f"The reference of {self._problem.id} is random: given the same inputs twice, it differs from itself. "
                f"Pass random values in from get_inputs().\n{different}"
            )

    def twin_mismatch(self, twin: Twin, case: Case, unless_broken: bool = False) -> str | None:
        self._make_room()
        output = self._reference.ask(twin, case)
        if output is None:
            return None if unless_broken else "it cannot run"
        if different := structure_mismatch(output, case.answer):
            return different
        got = read_outputs(output, self._reference.remote.arena)
        truth = self.truth(self._reference.new_twin(precision="float64"), case)
        return Checker(self.checker.tolerance, self.checker.chunk).mismatch(got, self._reference.outputs(case), truth)

    def truth(self, twin: Twin, case: Case) -> Callable[[], Outputs]:
        """Asks a float64 twin when it is first needed."""

        @cache
        def truth() -> Outputs:
            self._make_room()
            output = self._reference.ask(twin, case)
            return {} if output is None else read_outputs(output, self._reference.remote.arena)

        return truth
