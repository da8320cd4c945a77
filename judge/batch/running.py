"""Runs a batch: finds what the problems lack, and then judges the entries and checks the problems."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from judge.batch.dispatch import Dispatcher, Work
from judge.batch.finding import Sample
from judge.batch.folder import Check, Remarks
from judge.batch.ledger import Ledger
from judge.batch.outcomes import NEEDS_A_SOUND_REFERENCE, outcome_of
from judge.batch.tasks import Answer, Task, WorkerPool
from judge.common.errors import UsageError
from judge.common.text import printable
from judge.problems.sources import Sources, read_sources
from judge.results.result import Result
from judge.scheduling.examiner import Options
from judge.scheduling.request import blank_result, default_author

_WEIGHTS_ADVICE = (
    "The sandbox has no network. If a problem needs pretrained weights, download them first, and name their folder "
    "in JUDGE_READABLE and in HF_HOME or TORCH_HOME."
)
_NO_ENTRY = Sources("", "entry.py", {"entry.py": b""})
# One failure may be chance, such as a GPU that was full.
_PROBLEM_ERRORS_TO_GIVE_UP = 2


@dataclass(frozen=True)
class Step:
    stage: str
    done: int
    total: int
    verdicts: Counter[str]
    """The count of each verdict, including those from before the batch was resumed."""


class Batch:
    def __init__(
        self, ledger: Ledger, pool: WorkerPool, sandbox: bool, tell: Callable[[str], None], show: Callable[[Step], None]
    ) -> None:
        self._ledger = ledger
        self._pool = pool
        self._sandbox = sandbox
        self._tell = tell
        self._show = show
        self._models = {worker.device.name: worker.device for worker in pool.workers()}
        self._verdicts: Counter[str] = Counter()
        self._given_up = {(model, each): why for model in self._models for each, why in ledger.unreadable.items()}
        self._problem_errors: Counter[tuple[str, str]] = Counter()
        self._working: set[tuple[str, str]] = set()
        """The problems whose reference has worked for at least one verdict."""
        private = (ledger.found.runs_folder, ledger.folder.path.absolute())
        self._options = Options(
            author=default_author(),
            time_limit_s=ledger.time_limit_s,
            timing="quick",
            in_bulk=True,
            compare_rules=True,
            private=tuple(map(str, private)),
        )

    def run(self, check: bool) -> set[str]:
        """Runs all stages, and returns the models of device that took part."""
        self._ledger.folder.add_models(set(self._models))
        self._ledger.manifest.write(self._ledger.folder)
        entries = list(self._unjudged())
        self._preflight(entries)
        self._judge_and_check(entries, list(self._unchecked()) if check else [])
        return set(self._models)

    def _unjudged(self) -> Iterator[Work]:
        for model in self._models:
            for sample, verdict in self._ledger.verdicts(model):
                if verdict is None:
                    yield Work(model, sample.problem, sample)
                else:
                    self._verdicts[verdict.value] += 1
                    self._ledger.keep_source(sample)
                if verdict in NEEDS_A_SOUND_REFERENCE:
                    self._working.add((model, sample.problem))

    def _unchecked(self) -> Iterator[Work]:
        for key in product(self._models, self._ledger.problems):
            if key not in self._given_up and self._ledger.trivial_answers(*key) is None:
                yield Work(*key)

    def _preflight(self, entries: list[Work]) -> None:
        counts = Counter((work.model, work.problem) for work in entries)
        lacks = []
        asked = [Work(*key) for key in counts if key not in self._given_up and key not in self._working]
        answers = Dispatcher(self._pool, asked, lambda work: self._task("preflight", work)).answers()
        for work, answer in self._with_progress(answers, ("Loading the problems", set(asked))):
            if answer.problem_error:
                lacks.append(answer.problem_error)
                self._given_up[work.model, work.problem] = f"This machine lacks what it needs: {answer.problem_error}"
        for (model, problem), why in self._given_up.items():
            where = f" on {model}" if len(self._models) > 1 else ""
            self._tell(f"{problem} is not judged{where} (entries: {counts[model, problem]:,}). {why.splitlines()[0]}")
        if self._sandbox and any("ModuleNotFoundError" not in why for why in lacks):
            self._tell(_WEIGHTS_ADVICE)

    def _judge_and_check(self, entries: list[Work], checks: list[Work]) -> None:
        """Sends each problem's check along with its entries, since those leave its reference warm."""
        failures: dict[tuple[str, str], str] = {}
        answers = Dispatcher(self._pool, [*entries, *checks], self._task_for).answers()
        stages = ("Judging", set(entries)), ("Checking the problems", set(checks))
        for work, answer in self._with_progress(answers, *stages):
            if work.sample:
                self._keep(work, answer)
            elif answer.trivial_answers is None:
                failures[work.model, work.problem] = answer.problem_error or answer.internal_error
            else:
                check = Check(self._ledger.problems[work.problem].digest(), answer.trivial_answers)
                self._ledger.folder.keep_check(work.model, work.problem, check)
        for (model, problem), why in failures.items():
            if (model, problem) not in self._given_up:
                self._tell(f"{problem} could not be checked: {why}")

    def _with_progress(
        self, answers: Iterator[tuple[Work, Answer]], *stages: tuple[str, set[Work]]
    ) -> Iterator[tuple[Work, Answer]]:
        """Passes the answers on, and shows one stage after another. Each counts only the work that is left for it."""
        answered: set[Work] = set()
        for stage, work in stages:
            total = len(left := work - answered)
            if total:
                self._show(Step(stage, 0, total, self._verdicts))
            while left:
                yield (latest := next(answers))
                answered.add(latest[0])
                if latest[0] in left:
                    left.remove(latest[0])
                    self._show(Step(stage, total - len(left), total, self._verdicts))

    def _task_for(self, work: Work) -> Task | Answer:
        if why := self._given_up.get((work.model, work.problem)):
            return Answer(problem_error=why)
        if not work.sample:
            return self._task("check", work)
        try:
            entry = read_sources(self._ledger.found.runs_folder / work.sample.path)
        except UsageError as error:
            return Answer(internal_error=str(error))
        if entry.digest() != work.sample.entry_hash:
            return Answer(internal_error="it was changed during the batch")
        options = replace(self._options, author=work.sample.run or self._options.author)
        return Task("entry", self._ledger.problems[work.problem], entry, options)

    def _keep(self, work: Work, answer: Answer) -> None:
        assert work.sample
        key = (work.model, work.problem)
        result = answer.result or self._no_verdict(
            work.model, work.sample, answer.problem_error or answer.internal_error
        )
        limits = self._ledger.limits(work.problem)
        remarks = Remarks(answer.ran_own_kernel, answer.rules_disagree, bool(answer.problem_error), limits)
        self._ledger.keep_source(work.sample)
        self._ledger.folder.keep(work.model, work.sample, result, remarks)
        self._verdicts[outcome_of(result)] += 1
        self._problem_errors[key] += bool(answer.problem_error)
        if result.verdict in NEEDS_A_SOUND_REFERENCE:
            self._working.add(key)
        if (
            answer.problem_error
            and self._problem_errors[key] >= _PROBLEM_ERRORS_TO_GIVE_UP
            and key not in self._working
        ):
            self._given_up.setdefault(key, answer.problem_error)

    def _no_verdict(self, model: str, sample: Sample, why: str) -> Result:
        problem, author = self._ledger.problems[sample.problem], sample.run or self._options.author
        blank = blank_result(problem, _NO_ENTRY, "cpu", author, None, self._sandbox)
        name = printable(sample.path.rpartition("/")[2])
        return replace(
            blank, device=self._models[model], message=printable(why), entry=name, entry_hash=sample.entry_hash
        )

    def _task(self, kind: Literal["preflight", "check"], work: Work) -> Task:
        # In the entries' folder, so that it is confined as they are, and can use the same runners.
        no_entry = replace(_NO_ENTRY, folder=str(self._ledger.found.runs_folder))
        return Task(kind, self._ledger.problems[work.problem], no_entry, self._options)
