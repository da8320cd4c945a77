"""The problems that a server offers, and when."""

from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from judge.authoring.prompt import prompt_for
from judge.authoring.starters import starters_for
from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable, shortened, suggestion
from judge.problems.contest import Contest, matching_id
from judge.problems.listing import ListedProblem, listed_problems
from judge.problems.problem import Problem, read_problem, text_problem
from judge.remote.api import Order, ShownProblem
from judge.server.clock import date_text, now
from judge.server.refusal import RefusalError
from judge.server.tokens import Person

# Not the cause, which could tell of the hidden tests.
_UNREADABLE = "the server cannot read it. Its organiser can see why with `judge problem check`."


class Catalog:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest

    def ids(self, person: Person) -> list[str]:
        """Lists the problems that have opened. A trusted person sees the others too."""
        settings, date = self._contest.settings(), now()
        return [
            each for each in self._contest.problem_files() if person.is_trusted or settings.terms(each).opens <= date
        ]

    def id_of(self, typed: str, person: Person) -> str:
        """Finds a problem by its id alone. `Contest.problem` would take any path too."""
        ids, typed = self.ids(person), printable(shortened(typed, 200))
        if found := matching_id(typed, ids):
            return found
        hint = f"{suggestion(typed, ids, cutoff=0.4)} `judge problem list --server URL` shows them all."
        raise RefusalError(HTTPStatus.NOT_FOUND, f"The server has no open problem {typed}.{hint}")

    def require_open(self, problem: str, date: str) -> None:
        terms = self._contest.settings().terms(problem)
        if terms.why_out_of_time(date):
            when = f"closed at {date_text(terms.closes)}" if terms.has_closed(date) else "has not opened yet"
            raise RefusalError(HTTPStatus.FORBIDDEN, f"{problem} {when}. You can still send a private trial.")

    def listed(self, person: Person) -> list[ListedProblem]:
        files = self._contest.problem_files()
        listed = listed_problems({each: files[each] for each in self.ids(person) if each in files})
        return [replace(each, error=_UNREADABLE) if each.error else each for each in listed]

    def shown(self, typed: str, person: Person, server: str) -> ShownProblem:
        problem = replace(self._read(self.id_of(typed, person), self._contest.problem_files()), hidden_tests=None)
        return ShownProblem(problem, prompt_for(problem, problem.id, server), starters_for(problem))

    def problem_of(self, order: Order, identifier: str) -> Problem:
        """Reads the problem for an order, with its hidden tests."""
        found = (
            text_problem(order.reference) if order.reference else self._read(identifier, self._contest.problem_files())
        )
        return replace(found, mode=order.mode or found.mode, rank_unconfirmed=self._contest.settings().rank_unconfirmed)

    def _read(self, identifier: str, files: dict[str, Path]) -> Problem:
        if not (file := files.get(identifier)):
            raise ProblemError(f"The contest no longer has the problem {identifier}.")
        try:
            return read_problem(identifier, file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
        except UsageError:
            raise ProblemError(f"{identifier} is invalid: {_UNREADABLE}") from None
