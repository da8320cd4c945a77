"""Reads a problem's settings, reference and starters, as far as its files can be read."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from judge.authoring.starters import starters_for
from judge.common.errors import UsageError
from judge.problems.problem import Problem, read_problem
from judge.problems.settings import Settings
from judge.problems.sources import Sources, read_sources

_STARTERS = {
    "cu": ("CUDA C++", "starter.cu"),
    "load_inline": ("Python with CUDA in a string", "starter.py"),
    "triton": ("Triton", "starter_triton.py"),
    "python": ("Python", "starter.py"),
}
_CHECKER = re.compile(rb"^(def |from .* import .*)?check_output\b", re.MULTILINE)


@dataclass(frozen=True)
class ProblemText:
    settings: Settings = field(default_factory=Settings)
    reference: Sources | None = None
    version: str = ""
    error: str = ""
    """Why the problem cannot be read. It names local paths, so it is for the organiser and not for a page."""
    problem: Problem | None = None

    @property
    def checker(self) -> str:
        """The name of the problem's own function that decides what is right, if it has one."""
        if self.reference is None:
            return ""
        if self.reference.format == "gpu_mode":
            return "check_implementation"
        return "check_output" if _CHECKER.search(self.reference.files[self.reference.main]) else ""

    def starters(self) -> dict[str, Sources]:
        """Gives the starter entries, by the name of their language."""
        try:
            texts = starters_for(self.problem) if self.problem else {}
        except UsageError:
            return {}  # `judge problem check` says what is wrong with the reference.
        kinds = ((label, name, texts[kind]) for kind, (label, name) in _STARTERS.items() if kind in texts)
        return {label: Sources("", name, {name: text.encode()}) for label, name, text in kinds}


def read_problem_text(problem_id: str, file: Path | None) -> ProblemText:
    if file is None:
        return ProblemText()
    try:
        problem = read_problem(problem_id, file)
    except UsageError as error:
        reference = None
        with suppress(UsageError):
            reference = read_sources(file)
        return ProblemText(reference=reference, error=f"the statement of {problem_id}: {error}")
    return ProblemText(problem.settings, problem.sources, problem.digest(), problem=problem)
