"""Judges pull requests against the base branch."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from judge.authoring.check import Checked, ProblemChecker, invalid
from judge.builder.cache import cache_folder
from judge.common.errors import ProblemError
from judge.contest import scoring_device
from judge.contest.pulls.base import Base
from judge.contest.pulls.history import History
from judge.contest.pulls.proposal import Entered, Proposal, read_proposal
from judge.contest.pulls.pull import Pull
from judge.contest.pulls.report import Outcome, Report
from judge.copies.search import CopySearch, original_among
from judge.results.result import Origin
from judge.results.standings import standings
from judge.session.examiner import Examiner, Options
from judge.session.request import require_sandbox
from judge.workspace.problem import Problem, read_problem


class Scorer:
    def __init__(
        self, base: Base, history: History, device: str, allow_unconfined: bool, tell: Callable[[str], None]
    ) -> None:
        if not allow_unconfined:
            require_sandbox("judge pr")
        self._base = base
        self._history = history
        self._device = scoring_device.device_to_use(base.settings, device)
        self._tell = tell
        self.scores = not scoring_device.why_it_cannot_score(base.settings, self._device)
        self._examiner = Examiner(self._device)
        self._checker = ProblemChecker(self._device)

    def score(self, pull: Pull, publishing: bool) -> Report:
        base, proposal = self._base, read_proposal(self._base, pull, pull.head)
        report = Report(
            number=pull.number,
            head=pull.head,
            author=pull.author,
            publishing=publishing,
            scored=self.scores,
            wanted_device=base.settings.gpu,
            arrivals=self._history.arrivals(pull),
            refusals=tuple(proposal.refusals),
            notes=tuple(proposal.notes),
        )
        if proposal.refusals:
            return report
        if publishing and proposal.entries:
            scoring_device.require_scoring(base.settings, self._device)
        report = replace(report, problems=self._checked(pull, proposal))
        for entry in proposal.entries:
            report = self._with_entry(report, pull, proposal, entry)
        report = replace(report, entries=tuple(self._with_rank(each, report) for each in report.entries))
        # The next pull request is judged with these in place.
        for result, sources in report.to_publish:
            base.store.keep(result, sources, publish=True)
            base.published.append(result)
        return report

    def close(self) -> None:
        self._examiner.close()

    def _checked(self, pull: Pull, proposal: Proposal) -> tuple[Checked, ...]:
        if not proposal.problems:
            return ()
        # Neither may keep processes on the GPU while the other times.
        self._examiner.close()
        try:
            problems = (self._problem(pull, proposal, problem_id) for problem_id in proposal.problems)
            return tuple(self._checker.check(problem, progress=self._tell) for problem in problems if problem)
        except ProblemError as error:
            return (Checked(", ".join(proposal.problems), "judge_error", (invalid(self._base.shown(error)),)),)
        finally:
            self._checker.close()

    def _problem(self, pull: Pull, proposal: Proposal, problem_id: str) -> Problem | None:
        """Once it is merged, a new problem too is the base branch's."""
        if problem_id in proposal.problems and not pull.is_merged:
            return proposal.problems[problem_id]
        if (file := self._base.contest.problem_files().get(problem_id)) is None:
            return None
        problem = read_problem(problem_id, file)
        return replace(problem, sources=replace(problem.sources, folder=f"problems/{problem_id}"))

    def _with_entry(self, report: Report, pull: Pull, proposal: Proposal, entry: Entered) -> Report:
        path, received_at = entry.sources.path, self._history.received_at(pull, entry)
        try:
            problem = self._problem(pull, proposal, entry.problem)
            if why := self._base.settings.why_out_of_time(received_at):
                why = f"it was received at {received_at[:19]}Z, {why}"
            elif any(each.problem == entry.problem and each.status == "failed" for each in report.problems):
                why = "its problem failed the check"
            if why or problem is None:
                return replace(report, turned_away=(*report.turned_away, f"{path}: {why or 'its problem is gone'}"))
            self._tell(f"Judging {path}")
            options = Options(author=pull.author, publish=report.publishing, thorough=self.scores)
            result = self._examiner.judge(problem, entry.sources, options, self._tell)
        except ProblemError as error:
            return replace(report, troubles=(*report.troubles, f"{path}: {self._base.shown(error)}"))
        if self.scores:
            scoring_device.confirm(self._base.settings, result.device)
        supplied: list[Literal["reference", "prompt"]] = ["reference"] if entry.problem in proposal.problems else []
        supplied += ["prompt"] if entry.has_prompt else []
        search = CopySearch(problem, entry.sources)
        alike = search.among_results(self._base.published, self._base.store, cache_folder())
        alike += self._history.alike(pull, entry.problem, search)
        result = replace(
            result,
            origin=Origin(received_at, pull.number, entry.files, tuple(supplied)),
            copy_of=original_among(alike, pull.author, received_at),
        )
        return replace(report, entries=(*report.entries, Outcome(path, result, entry.sources)))

    def _with_rank(self, outcome: Outcome, report: Report) -> Outcome:
        result = outcome.result
        everyone = [*self._base.published, *(each.result for each in report.entries)]
        fields = standings((each for each in everyone if each.problem == result.problem), [], self._base.settings)
        field, row = next((field, row) for field in fields for row in field.rows if row.result is result)
        return replace(outcome, rank=row.rank, rivals=len(field.ranked), why_unranked=row.why_unranked)
