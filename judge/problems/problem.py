"""A problem, as files. Nothing here runs it."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Literal

from judge.common.errors import ProblemError, UsageError
from judge.common.text import suggestion
from judge.problems.gpu_mode import TASK, read_task, task_id
from judge.problems.settings import Mode, Settings, read_settings
from judge.problems.sources import HIDDEN_TESTS, Sources, read_sources, text_sources

REFERENCE = "reference.py"
HIDDEN_TESTS_VARIABLE = "JUDGE_HIDDEN_TESTS"
Cast = Literal["fp32", "fp16", "bf16"]
KERNELBENCH_LEVEL = re.compile(r"level\d+")
_KERNELBENCH_FILE = re.compile(r"(\d+)_.+\.py")
_KERNELBENCH_ID, _TEXT = re.compile(rf"{KERNELBENCH_LEVEL.pattern}/.+"), "text/"


@dataclass(frozen=True)
class Problem:
    id: str
    sources: Sources
    settings: Settings
    mode: Mode
    precision: Cast | None = None
    """What its floating-point weights and inputs are cast to."""
    allclose: bool = False
    """Whether KernelBench's rule decides, and not ours."""
    allclose_tolerance: float | None = None
    """The tolerance of that rule. None takes KernelBench's own."""
    hidden_tests: Sources | None = None
    """They are no part of `sources`, which entrants get to see."""
    least_architecture: float | None = None
    """The compute capability that its reference needs."""
    starter: bytes | None = None
    """The starter entry that it brings."""
    rank_unconfirmed: bool = False
    """Whether its contest ranks times from a machine on which the referee cannot confirm any."""

    @property
    def only_output_counts(self) -> bool:
        """Whether it is one of KernelBench's, which does not look at what is written into arguments."""
        if self.id.startswith(_TEXT):
            return self.mode == "train"
        return self.allclose or bool(
            _KERNELBENCH_ID.fullmatch(self.id) or _KERNELBENCH_FILE.fullmatch(self.sources.main)
        )

    def scratch_positions(self, parameters: Sequence[str]) -> tuple[int, ...]:
        """Finds the positions of the scratch arguments, given the names of `forward`'s parameters."""
        for word in self.settings.scratch:
            if not (word.isdecimal() or word in parameters):
                hint = suggestion(word, parameters) or " Give a parameter's name, or its position from 0."
                raise ProblemError(f"`scratch` of {self.id} names {word}, which is no parameter of forward.{hint}")
        return tuple(int(word) if word.isdecimal() else parameters.index(word) for word in self.settings.scratch)

    def digest(self) -> str:
        """Hashes whatever defines the right answer, and not the wording or the limits."""
        settings, tolerance = self.settings, self.settings.tolerance
        parts = f"{self.sources.digest()} {self.mode} {tolerance.relative} {tolerance.share}"
        if self.precision:
            parts += f" {self.precision}"
        if self.allclose:
            parts += f" allclose {self.allclose_tolerance}"
        if settings.scratch:
            parts += f" scratch {sorted(settings.scratch)}"
        if settings.workloads or settings.tests or settings.backward:
            parts += json.dumps([settings.workloads, settings.tests, settings.score, settings.backward], sort_keys=True)
        return hashlib.sha256(parts.encode()).hexdigest()

    def rules_digest(self) -> str:
        """Hashes what bears on a verdict or a rank, and makes no new version of the problem."""
        settings = self.settings
        rules: tuple[object, ...] = (*astuple(settings.limits), settings.rank_pytorch, settings.min_own_share)
        if self.rank_unconfirmed:
            rules += ("rank_unconfirmed",)
        if self.hidden_tests:
            rules += (self.hidden_tests.digest(),)
        return hashlib.sha256(repr(rules).encode()).hexdigest()[:16]


def is_task(file: Path) -> bool:
    """Says whether a file stands for a problem in GPU MODE's format."""
    return file.name in (REFERENCE, TASK) and file.with_name(TASK).exists()


def read_problem(problem_id: str, file: Path) -> Problem:
    if is_task(file):
        task = read_task(file.with_name(TASK))
        return Problem(
            problem_id,
            task.sources(file.parent),
            task.settings,
            "eval",
            hidden_tests=_hidden_tests(problem_id, file),
            least_architecture=task.least_architecture,
            starter=task.template,
        )
    settings = Settings()
    if file.name == REFERENCE:
        path = file.with_name("problem.yaml")
        if path.exists():
            settings = read_settings(path)
        elif path.with_suffix(".yml").exists():
            raise ProblemError(f"{path.with_suffix('.yml')} must be named problem.yaml.")
    # cuDNN's recurrent layers have a backward pass only in train mode.
    is_trained = settings.backward or _KERNELBENCH_FILE.fullmatch(file.name) or _in_level(file)
    mode: Mode = settings.mode or ("train" if is_trained else "eval")
    return Problem(problem_id, read_sources(file), settings, mode, hidden_tests=_hidden_tests(problem_id, file))


def _hidden_tests(problem_id: str, reference: Path) -> Sources | None:
    """Reads them from the organiser's own folder if it has them, and else from beside the reference."""
    places = [reference.with_name(HIDDEN_TESTS)] if reference.name in (REFERENCE, TASK) else []
    if folder := os.environ.get(HIDDEN_TESTS_VARIABLE):
        # Otherwise a typo there would have entries ranked without these tests.
        if not os.path.isdir(folder):
            raise UsageError(f"{HIDDEN_TESTS_VARIABLE} names {folder}, which is not a folder.")
        # From outside its contest, a problem has a shorter id.
        names = [problem_id, task_id(reference.parent)] if places else [problem_id]
        places[:0] = (Path(folder, name, HIDDEN_TESTS) for name in names)
    return next(map(read_sources, filter(os.path.lexists, places)), None)


def text_problem(text: str) -> Problem:
    sources = text_sources(text, REFERENCE)
    return Problem(f"{_TEXT}{sources.digest()[:12]}", sources, Settings(), "eval")


def loose_id(file: Path) -> str:
    """Gives the id of a problem that lies in no `problems` folder."""
    if is_task(file):
        return task_id(file.parent)
    if file.name == REFERENCE:
        return file.parent.name
    if _in_level(file) and (numbered := _KERNELBENCH_FILE.fullmatch(file.name)):
        return f"{file.parent.name}/{numbered[1]}"
    return file.stem


def _in_level(file: Path) -> bool:
    return file.name != REFERENCE and bool(KERNELBENCH_LEVEL.fullmatch(file.absolute().parent.name))
