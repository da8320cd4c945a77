"""Scores a batch's folder, and groups its runs as they are compared: by model of device and by level."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from judge.batch.entry_table import Entry, cell_text, entry_table
from judge.batch.folder import Folder
from judge.batch.manifest import ListedProblem, Manifest
from judge.batch.outcomes import ACCEPTED, FAILURES
from judge.batch.recovery import recovered_manifest
from judge.batch.scores import Score, first_speedups, score, strict_speedups
from judge.batch.subset import chosen_problems, natural_order


@dataclass(frozen=True)
class Run:
    """One run on one level and one model of device."""

    score: Score
    entries: pd.DataFrame
    """Its rows of the entry table, for the problems that are scored."""
    timed: bool
    """False where no speed was measured, so that `fast_p` means nothing above p = 0."""

    @property
    def name(self) -> str:
        return self.score.run or "unnamed run"

    @property
    def speedups(self) -> "pd.Series[float]":
        """The speedup of each problem whose sample 0 is accepted, or NaN if it was not timed."""
        return first_speedups(self.entries)

    @property
    def strict_speedups(self) -> "pd.Series[float]":
        return strict_speedups(self.entries, self.score.junk_problems)

    @property
    def untimed(self) -> int:
        """How many problems have an accepted sample 0 without a time."""
        return int(self.speedups.isna().sum())

    @property
    def waiting(self) -> int:
        """How many of its entries have no result yet."""
        return int(self.entries["verdict"].isna().sum())

    @property
    def unattempted(self) -> int:
        """How many of the problems that are scored have no entry in this run."""
        return self.score.problems + len(self.score.unjudged_problems) - self.entries["problem"].nunique()


@dataclass(frozen=True)
class Cell:
    """What one run did on one problem."""

    first: Entry | None
    """Its sample 0."""
    accepted: int
    """How many of its samples are accepted."""


@dataclass(frozen=True)
class Comparison:
    """The runs that can be compared: those on one level and one model of device."""

    device: str
    level: str
    problems: dict[str, ListedProblem]
    """The problems that are scored, in natural order."""
    runs: list[Run]

    @property
    def timed(self) -> bool:
        return any(run.timed for run in self.runs)

    @cached_property
    def attempted(self) -> set[str]:
        """The problems that at least one of the runs has an entry for."""
        return {problem for run in self.runs for problem in run.entries["problem"]}

    def failures(self) -> dict[str, list[int]]:
        """Counts each run's samples by kind of failure. The most common kind comes first."""
        counts = pd.DataFrame([run.score.verdicts for run in self.runs], index=range(len(self.runs))).fillna(0)
        totals = counts.filter(list(FAILURES)).sum().sort_values(ascending=False, kind="stable")
        return {kind: counts[kind].astype(int).tolist() for kind in totals.index}

    def cells(self) -> dict[str, list[Cell]]:
        """Gives the table of problems by runs, for the problems that have entries."""
        problems, columns = [each for each in self.problems if each in self.attempted], []
        for entries in (run.entries for run in self.runs):
            firsts = entries[entries["sample"] == 0].set_index("problem")["entry"].to_dict()
            accepted = entries.loc[entries["outcome"] == ACCEPTED, "problem"].value_counts().to_dict()
            columns.append([Cell(firsts.get(problem), accepted.get(problem, 0)) for problem in problems])
        return {problem: list(cells) for problem, *cells in zip(problems, *columns, strict=True)}


class Report:
    """A batch's results and scores, over all of its problems or over those that `problems` names."""

    def __init__(self, folder: Folder, manifest: Manifest, problems: str | Iterable[str] = ()) -> None:
        self.folder, self.manifest = folder, manifest
        chosen = chosen_problems(problems, manifest.problems, {sample.problem for sample in manifest.samples})
        self._problems = {each: listed for each, listed in manifest.problems.items() if each in chosen}
        self.problem_count = len(chosen)
        self.all_entries = entry_table(folder, manifest)
        self.entries = self.all_entries[self.all_entries["problem"].isin(set(map(cell_text, chosen)))]
        """The rows of the problems that are scored."""
        self.runs = [run for model in folder.models for run in self._runs_on(model)]
        """In the order of the summary: by device, run and level."""

    @classmethod
    def read(cls, path: str | os.PathLike[str], problems: str | Iterable[str] = ()) -> "Report":
        """Reads a batch's folder, which it does not change. The batch may be unfinished, or still running."""
        folder = Folder.read(Path(os.path.expanduser(path)))
        return cls(folder, Manifest.read(folder) or recovered_manifest(folder), problems)

    @property
    def is_a_subset(self) -> bool:
        return self.problem_count < len(self.manifest.problems)

    @property
    def waiting(self) -> int:
        """How many entries have no result yet, also in runs that have none at all and so are not scored."""
        return int(self.entries["verdict"].isna().sum())

    @property
    def rule(self) -> str:
        return "allclose" if self.folder.rules.allclose else "judge"

    def comparisons(self) -> list[Comparison]:
        found = []
        for device, level in sorted({(run.score.device, run.score.level) for run in self.runs}):
            problems = self._level(level)
            in_order = {each: problems[each] for each in sorted(problems, key=natural_order)}
            runs = [run for run in self.runs if (run.score.device, run.score.level) == (device, level)]
            found.append(Comparison(device, level, in_order, sorted(runs, key=lambda run: natural_order(run.name))))
        return found

    def _level(self, level: str) -> dict[str, ListedProblem]:
        return {cell_text(each): listed for each, listed in self._problems.items() if listed.level == level}

    def _runs_on(self, model: str) -> Iterator[Run]:
        rows = self.all_entries[self.all_entries["device"] == model]
        checks = {
            cell_text(problem): self.manifest.trivial_answers(self.folder, model, problem)
            for problem in {sample.problem for sample in self.manifest.samples}
        }
        only_emulated = rows["emulated"].any() and rows["speedup"].isna().all()
        for (_, level), whole in rows.groupby(["run", "level"]):
            if (problems := self._level(str(level))) and whole["verdict"].notna().any():
                entries = whole[whole["problem"].isin(problems)]
                speedups = first_speedups(entries)
                # A run that got nothing right scores a true 0, if the batch would have timed a right entry.
                timed = bool(speedups.notna().any() if len(speedups) else not only_emulated)
                yield Run(score(whole, problems, checks, self.folder.rules.allclose), entries, timed)
