"""Reads the problems and entries that a pull request brings. It runs none of them."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from judge.common.errors import UsageError
from judge.common.text import size_text
from judge.contest.pulls.base import Base
from judge.contest.pulls.git import Blob, GitError
from judge.contest.pulls.paths import is_inside, why_odd
from judge.contest.pulls.pull import Pull
from judge.contest.pulls.scope import Changes, Scope, scope_of
from judge.workspace.includes import MAX_BYTES
from judge.workspace.problem import REFERENCE, Problem, read_problem
from judge.workspace.sources import MAX_FILES, Sources, is_an_entry, read_sources

MAX_ENTRIES, MAX_PROBLEMS = 50, 10
_PROMPT = "prompt.txt"


@dataclass(frozen=True)
class Entered:
    problem: str
    sources: Sources
    """Its folder is the one in the repository."""
    files: tuple[str, ...]
    """All that the pull request brings for this problem."""
    has_prompt: bool


@dataclass
class Proposal:
    problems: dict[str, Problem] = field(default_factory=dict)
    entries: list[Entered] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_proposal(base: Base, pull: Pull, commit: str, only: str | None = None) -> Proposal:
    """As the pull request stood at `commit`, and with `only` just that problem's entries.

    Whatever is wrong with it is a refusal, since one pull request must not stop the judging of another.
    """
    try:
        return _read(base, pull, commit, only)
    except (GitError, ValueError, RecursionError, MemoryError) as error:
        return Proposal(refusals=[f"It cannot be read: {error}"])


def _read(base: Base, pull: Pull, commit: str, only: str | None) -> Proposal:
    repository = base.repository
    forks = repository.fork_points(base.commit, commit, pull.base_commit)
    if len(forks) != 1:
        return Proposal(refusals=["Its history does not show what it changes. Rebase it on the base branch."])
    if forks == [commit] and pull.is_merged:
        return Proposal(refusals=["It was merged by fast-forward, so its history does not show what it changed."])
    changes = repository.changes(forks[0], commit)
    owners, author = base.owners(), pull.author.casefold()
    # What the base branch has already is no change. After the merge, that is known only of others' entries.
    changes = {
        path: blob
        for path, blob in changes.items()
        if blob != base.files.get(path) or (pull.is_merged and owners.get(path, author) == author)
    }
    existing = repository.files(forks[0]) if pull.is_merged else base.files
    if pull.is_merged:
        existing |= {path: blob for path, blob in base.files.items() if owners.get(path, author) != author}
    scope, proposal = scope_of(changes, existing, owners, author), Proposal()
    excused = scope.organisers_only if author in base.settings.organisers else set()
    proposal.refusals += [f"{path}: {reason}" for path, reason in scope.forbidden.items() if path not in excused]
    if excused and (scope.submitted or scope.new_problems):
        proposal.notes.append(f"An organiser's {len(excused):,} other changes play no part in this verdict.")
    if only is not None:
        if only not in scope.submitted:
            return proposal
        scope = Scope(submitted={only: scope.submitted[only]})
    own = {path for path, owner in owners.items() if owner == author}
    with TemporaryDirectory(dir=base.scratch) as scratch:
        try:
            _write_files(base, commit, scope, changes, own, Path(scratch))
            _read_files(proposal, scope, Path(scratch))
        except (UsageError, OSError) as error:
            proposal.refusals.append(str(error).replace(f"{scratch}/", ""))
    return proposal


def _write_files(base: Base, commit: str, scope: Scope, changes: Changes, own: set[str], scratch: Path) -> None:
    """Only the author's own, so that no entry reads another's files, or is changed by them."""
    paths = [path for paths in (*scope.new_problems.values(), *scope.submitted.values()) for path in paths]
    if len(paths) > MAX_FILES or len(scope.new_problems) > MAX_PROBLEMS:
        raise UsageError(f"A pull request may bring up to {MAX_FILES:,} files and {MAX_PROBLEMS} problems.")
    files: dict[str, Blob] = {path: blob for path in paths if (blob := changes[path])}
    if beside := [path for path in own if any(is_inside(path, f"submissions/{each}") for each in scope.submitted)]:
        kept = base.repository.files(commit, *beside)
        files |= {path: blob for path, blob in kept.items() if path in own and not why_odd(path, blob)}
    if base.repository.size(files.values()) > MAX_BYTES:
        raise UsageError(f"Its files are larger than {size_text(MAX_BYTES)}.")
    base.repository.write(files, scratch)


def _read_files(proposal: Proposal, scope: Scope, scratch: Path) -> None:
    for problem_id in scope.new_problems:
        folder = f"problems/{problem_id}"
        if (scratch / folder / REFERENCE).is_file():
            problem = read_problem(problem_id, scratch / folder / REFERENCE)
            proposal.problems[problem_id] = replace(problem, sources=replace(problem.sources, folder=folder))
    for problem_id, changed in scope.submitted.items():
        brought = (*changed, *scope.new_problems.get(problem_id, ()))
        has_prompt = any(Path(path).name == _PROMPT and (scratch / path).read_bytes().strip() for path in brought)
        entries = _changed_entries(scratch, problem_id, set(changed))
        proposal.entries += [Entered(problem_id, sources, tuple(changed), has_prompt) for sources in entries]
        if not entries:
            proposal.notes.append(f"It changes no entry in submissions/{problem_id}. One is a .py file with ModelNew.")
    if len(proposal.entries) > MAX_ENTRIES:
        proposal.entries.clear()
        raise UsageError(f"A pull request may bring up to {MAX_ENTRIES} entries.")


def _changed_entries(scratch: Path, problem_id: str, changed: set[str]) -> list[Sources]:
    scripts = sorted(path for path in (scratch / "submissions" / problem_id).rglob("*.py") if path.is_file())
    read, room = [], 4 * MAX_BYTES
    for path in scripts:
        read.append(replace(read_sources(path), folder=str(path.parent.relative_to(scratch))))
        if (room := room - sum(map(len, read[-1].files.values()))) < 0:
            raise UsageError(f"Its entries for {problem_id} use more than {size_text(4 * MAX_BYTES)} between them.")
    helpers = {sources.shown(name) for sources in read for name in sources.files if name != sources.main}
    return [
        sources
        for sources in read
        if changed & set(map(sources.shown, sources.files))
        # A script that nothing uses was meant as an entry, and its verdict says what it lacks.
        and (is_an_entry(scratch / sources.path) or not (sources.path in helpers or sources.main.startswith("_")))
    ]
