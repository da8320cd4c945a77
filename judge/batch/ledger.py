"""Reads a batch's problems as they are now, and tells which of its entries still need a verdict."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from judge.batch.finding import Found, Sample, level_of, title_in
from judge.batch.folder import Folder
from judge.batch.manifest import ListedProblem, Manifest
from judge.common.errors import UsageError
from judge.problems.problem import Problem, read_problem, text_problem
from judge.problems.settings import Limits
from judge.problems.sources import read_sources
from judge.results.result import Verdict


class Ledger:
    def __init__(self, found: Found, folder: Folder, time_limit_s: float | None) -> None:
        self.found = found
        self.folder = folder
        self.time_limit_s = time_limit_s
        self.problems: dict[str, Problem] = {}
        """The problems that have entries."""
        self.unreadable: dict[str, str] = {}
        for problem_id in dict.fromkeys(sample.problem for sample in found.samples):
            self.problems[problem_id] = self._under_the_rules(self._read(problem_id))
        self.manifest = Manifest({each: self._listed(each) for each in found.problems}, tuple(found.samples))

    def verdicts(self, model: str) -> Iterator[tuple[Sample, Verdict | None]]:
        """Yields each sample with its verdict, or with None if it has none yet or the judge itself failed on it."""
        for sample in self.found.samples:
            kept = self.manifest.result(self.folder, model, sample)
            yield sample, kept[0].verdict if kept and kept[0].verdict is not Verdict.JUDGE_ERROR else None

    def limits(self, problem_id: str) -> Limits:
        own = self.problems[problem_id].settings.limits
        return replace(own, time_s=self.time_limit_s or own.time_s)

    def trivial_answers(self, model: str, problem_id: str) -> tuple[str, ...] | None:
        """Gives the trivial answers that pass a problem, or None if it has not been checked."""
        return self.manifest.trivial_answers(self.folder, model, problem_id)

    def keep_source(self, sample: Sample) -> None:
        """Copies a sample's code into the folder, unless it is there already or has changed since it was found."""
        if self.folder.kept_source(sample) is None:
            with suppress(UsageError):
                entry = read_sources(self.found.runs_folder / sample.path)
                if entry.digest() == sample.entry_hash:
                    self.folder.keep_source(entry)

    def _listed(self, problem_id: str) -> ListedProblem:
        file, level = self.found.problems[problem_id], level_of(problem_id)
        title = title_in(file.name)
        if (problem := self.problems.get(problem_id)) is None:
            return ListedProblem(level, title)
        return ListedProblem(level, problem.settings.title or title, problem.digest(), self.limits(problem_id))

    def _read(self, problem_id: str) -> Problem:
        try:
            return read_problem(problem_id, self.found.problems[problem_id])
        except UsageError as error:
            self.unreadable[problem_id] = str(error)
            return replace(text_problem(""), id=problem_id)

    def _under_the_rules(self, problem: Problem) -> Problem:
        rules = self.folder.rules
        return replace(
            problem,
            mode=rules.mode or problem.mode,
            precision=rules.precision,
            allclose=rules.allclose,
            allclose_tolerance=rules.allclose_tolerance,
        )
