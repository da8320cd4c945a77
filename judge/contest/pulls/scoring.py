"""Judges pull requests against the base branch."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

from judge.authoring.check import Checked, ProblemChecker, invalid
from judge.common.errors import ProblemError
from judge.contest import scoring_device
from judge.contest.pulls.history import History
from judge.contest.pulls.originals import Originals
from judge.contest.pulls.proposal import Entered, Proposal, read_proposal
from judge.contest.pulls.pull import Pull
from judge.contest.pulls.report import Outcome, Report
from judge.contest.pulls.versions import Versions
from judge.problems.includes import MAX_BYTES
from judge.problems.problem import Problem, read_problem
from judge.results.hidden_tests import missing_hidden_tests
from judge.results.overall import scoring_model
from judge.results.result import Origin
from judge.results.standings import standings
from judge.scheduling.examiner import Examiner, Options
from judge.scheduling.request import require_sandbox


class Scorer:
    def __init__(self, history: History, device: str, allow_unconfined: bool, tell: Callable[[str], None]) -> None:
        if not allow_unconfined:
            require_sandbox("judge pr")
        self._base = base = history.base
        self._versions = Versions(history, MAX_BYTES)
        self._originals = Originals(history)
        self._history = history
        self._device = scoring_device.device_to_use(base.settings, device)
        self._tell = tell
        self.scores = not scoring_device.why_it_cannot_score(base.settings, self._device)
        self._examiner = Examiner(self._device)
        self._checker = ProblemChecker(self._device)

    def score(self, pull: Pull, publishing: bool) -> Report:
        base, proposal = self._base, read_proposal(self._history, pull)
        report = Report(
            number=pull.number,
            head=pull.head,
            base=base.commit,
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
        report = replace(
            report, notes=(*report.notes, *self._about_earlier_versions(report), *self._about_the_model(report))
        )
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
        """Reads a problem from the base branch, or from the pull request if that adds it and is not merged yet."""
        if problem_id in proposal.problems and not pull.is_merged:
            return proposal.problems[problem_id]
        if (file := self._base.contest.problem_files().get(problem_id)) is None:
            return None
        problem = replace(read_problem(problem_id, file), rank_unconfirmed=self._base.settings.rank_unconfirmed)
        return replace(problem, sources=replace(problem.sources, folder=f"problems/{problem_id}"))

    def _with_entry(self, report: Report, pull: Pull, proposal: Proposal, entry: Entered) -> Report:
        path, received_at = entry.sources.path, self._versions.received_at(pull, entry.problem, entry.sources)
        try:
            problem = self._problem(pull, proposal, entry.problem)
            if why := self._base.settings.terms(entry.problem).why_out_of_time(received_at):
                why = f"it was received at {received_at[:19]}Z, {why}"
            elif any(each.problem == entry.problem and each.status == "failed" for each in report.problems):
                why = "its problem failed the check"
            if why or problem is None:
                return replace(report, turned_away=(*report.turned_away, f"{path}: {why or 'its problem is gone'}"))
            if (self.scores or report.publishing) and (why := missing_hidden_tests(problem, self._base.published)):
                raise ProblemError(f"{why}.")
            self._tell(f"Judging {path}")
            options = Options(
                author=pull.author,
                publish=report.publishing,
                timing="full" if self.scores or report.publishing else "quick",
            )
            result = self._examiner.judge(problem, entry.sources, options, self._tell)
        except ProblemError as error:
            return replace(report, troubles=(*report.troubles, f"{path}: {self._base.shown(error)}"))
        if self.scores:
            scoring_device.confirm(self._base.settings, result.device)
        used = entry.sources.only(result.entry_files)
        is_new = entry.problem in proposal.problems
        supplied: list[Literal["reference", "prompt"]] = ["reference"] if is_new else []
        supplied += ["prompt"] if entry.has_prompt else []
        result = replace(
            result,
            origin=Origin(received_at, pull.number, entry.files, tuple(supplied)),
            copy_of=self._originals.find(pull, problem, used, received_at, is_new),
        )
        return replace(report, entries=(*report.entries, Outcome(path, result, used)))

    def _with_rank(self, outcome: Outcome, report: Report) -> Outcome:
        result = outcome.result
        everyone = [*self._base.published, *(each.result for each in report.entries)]
        fields = standings((each for each in everyone if each.problem == result.problem), [], self._base.settings)
        field, row = next((field, row) for field in fields for row in field.rows if row.result is result)
        return replace(outcome, rank=row.rank, rivals=len(field.ranked), why_unranked=row.why_unranked)

    def _about_the_model(self, report: Report) -> Iterator[str]:
        """Says so if this machine's device fits `gpu`, and another model that also fits it gives the points."""
        results, settings = [each.result for each in report.entries if each.result.ranked], self._base.settings
        if self.scores and results:
            model, used = (
                scoring_model(standings([*self._base.published, *results], [], settings), settings),
                results[0].device.name,
            )
            if model and model != used:
                yield f"This ran on {used}, where a rank gives no points. The contest scores on {model}."

    def _about_earlier_versions(self, report: Report) -> Iterator[str]:
        for problem, version in sorted({(each.result.problem, each.result.problem_hash) for each in report.entries}):
            results = [each for each in self._base.published if each.problem == problem]
            current = {each.entry_hash for each in results if each.problem_hash == version}
            if stale := {each.entry_hash for each in results if each.ranked} - current:
                yield (
                    f"{problem} has changed since {len(stale):,} of its entries were judged. They do not rank with "
                    "newer ones until an organiser runs `judge rejudge`."
                )
