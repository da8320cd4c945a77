"""Judges outputs against the reference, and asks the reference's twins when they differ."""

from collections.abc import Callable
from functools import cache

from judge.common.errors import ProblemError
from judge.protocol.arena import Arena
from judge.protocol.values import Value
from judge.referee.checker import Checker, Outputs, read_outputs
from judge.referee.reference import Case, Reference, Twin
from judge.referee.structure import structure_mismatch
from judge.workspace.problem import Problem


class Oracle:
    def __init__(self, reference: Reference, problem: Problem, chunk: int, make_room: Callable[[], None]) -> None:
        self._reference = reference
        self._problem = problem
        self._make_room = make_room
        self._exact = reference.new_twin(precision="float64")
        self.checker = Checker(problem.settings.tolerance, chunk)

    def mismatch(self, case: Case, output: Value, arena: Arena) -> str | None:
        """What is wrong with an entry's output, whose tensors lie in `arena` where the answer's do."""
        if different := structure_mismatch(output, case.answer):
            return different
        got = read_outputs(case.answer, arena, constants=output)
        wrong = self.checker.mismatch(got, self._reference.outputs(case), self.truth(self._exact, case))
        if wrong:
            self.require_repeatable(case)
        return wrong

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
