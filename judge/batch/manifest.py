"""Lists a batch's problems and entries in its folder, so that the folder can be scored without them."""

import json
from dataclasses import dataclass, field

from judge.batch.finding import Sample
from judge.batch.folder import FORMAT, Folder, Remarks
from judge.common.codec import decode, encode
from judge.common.errors import UsageError
from judge.problems.settings import Limits
from judge.results.result import Result, Verdict

MANIFEST = "batch-manifest.json"


@dataclass(frozen=True)
class ListedProblem:
    level: str
    title: str = ""
    hash: str = ""
    """Empty for a problem without entries, which the batch does not read."""
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Manifest:
    """The problems and entries as the last `judge batch` found them. Stored results of any others do not count."""

    problems: dict[str, ListedProblem]
    samples: tuple[Sample, ...]

    def __post_init__(self) -> None:
        if not all(sample.problem in self.problems for sample in self.samples):
            raise ValueError("an entry's problem is not listed")

    @classmethod
    def read(cls, folder: Folder) -> "Manifest | None":
        """Reads the folder's manifest, or gives None if it has none."""
        file = folder.path / MANIFEST
        try:
            return decode(cls, json.loads(file.read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, RecursionError) as error:
            raise UsageError(
                f"{file} is damaged ({error}). Run the same `judge batch` command again to rewrite it."
            ) from None

    def write(self, folder: Folder) -> None:
        folder.write_json(folder.path / MANIFEST, {"format": FORMAT} | encode(self))

    def result(self, folder: Folder, model: str, sample: Sample) -> tuple[Result, Remarks] | None:
        """Reads a sample's result, unless the entry, the problem or a limit that it ran into has changed since."""
        if (kept := folder.kept(model, sample)) is None:
            return None
        (result, remarks), problem = kept, self.problems[sample.problem]
        is_same = (result.entry_hash, result.problem_hash) == (sample.entry_hash, problem.hash)
        met_a_limit = result.verdict in (Verdict.TIME_LIMIT, Verdict.MEMORY_LIMIT)
        return kept if is_same and (not met_a_limit or remarks.limits == problem.limits) else None

    def trivial_answers(self, folder: Folder, model: str, problem: str) -> tuple[str, ...] | None:
        """Gives the trivial answers that pass a problem, or None if it has not been checked."""
        check = folder.kept_check(model, problem)
        return check.junk if check and check.problem_hash == self.problems[problem].hash else None
