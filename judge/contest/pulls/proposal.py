"""Reads the problems and entries that a pull request brings. It runs none of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from judge.common.errors import UsageError
from judge.contest.pulls.git import Blob, GitError
from judge.contest.pulls.history import History
from judge.contest.pulls.pull import Pull
from judge.contest.pulls.scope import Changes, Scope, scope_of
from judge.contest.pulls.unpacking import changed_entries, files_beside, paths_of, unpack
from judge.copies.repeats import repeats_among
from judge.problems.problem import REFERENCE, Problem, read_problem
from judge.problems.sources import MAX_FILES, Sources

MAX_ENTRIES, MAX_PROBLEMS = 50, 10
_PROMPT = "prompt.txt"


@dataclass(frozen=True)
class Entered:
    problem: str
    sources: Sources
    """The entry's files. Their folder is relative to the repository."""
    files: tuple[str, ...]
    """What the pull request brings for this problem, but for the files of its other entries."""
    has_prompt: bool


@dataclass
class Proposal:
    problems: dict[str, Problem] = field(default_factory=dict)
    entries: list[Entered] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_proposal(history: History, pull: Pull) -> Proposal:
    """Reads what a pull request proposes. Any error is a refusal, so that it cannot stop the judging of others."""
    try:
        return _read(history, pull)
    except (GitError, ValueError, RecursionError, MemoryError) as error:
        return Proposal(refusals=[f"It cannot be read: {error}"])


def _read(history: History, pull: Pull) -> Proposal:
    base, repository, author = history.base, history.base.repository, pull.author.casefold()
    target = _base_before_the_merge(history, pull) if pull.is_merged else base.commit
    if target is None:
        return Proposal(refusals=["It was merged by fast-forward, so its history does not show what it changed."])
    forks = repository.fork_points(target, pull.head, pull.base_commit)
    if len(forks) != 1:
        return Proposal(refusals=["Its history does not show what it changes. Rebase it on the base branch."])
    existing, owners, taken = repository.files(target), history.owners(author), history.taken_from(author)
    # What the base branch has already is no change, unless a copy put it there.
    changes = {
        path: blob
        for path, blob in repository.changes(forks[0], pull.head).items()
        if blob != existing.get(path) or path in taken
    }
    scope, proposal = scope_of(changes, existing, base.contest.bundled_problem_files(), owners, author), Proposal()
    excused = scope.organisers_only if author in base.settings.organisers else set()
    proposal.refusals += [f"{path}: {reason}" for path, reason in scope.forbidden.items() if path not in excused]
    if excused and (scope.submitted or scope.new_problems):
        proposal.notes.append(f"An organiser's {len(excused):,} other changes play no part in this verdict.")
    own = history.files_of(author)
    with TemporaryDirectory(dir=base.scratch) as scratch:
        try:
            files = _allowed_files(scope, changes) | files_beside(repository, pull.head, scope.submitted, own)
            unpack(repository, files, Path(scratch))
            _read_files(proposal, scope, Path(scratch))
        except (UsageError, OSError) as error:
            proposal.refusals.append(str(error).replace(f"{scratch}/", ""))
    if proposal.problems:
        known = {each: file for each, file in base.contest.problem_files().items() if each not in proposal.problems}
        proposal.refusals += repeats_among(proposal.problems, known)
    return proposal


def _base_before_the_merge(history: History, pull: Pull) -> str | None:
    """Finds the base from before the merge, to read the pull request as when open. Only a merge commit is exact."""
    repository, tip = history.base.repository, history.base.commit
    for commit in filter(None, map(repository.commit, _earlier_bases(history, pull))):
        if repository.contains(tip, commit) and not repository.contains(commit, pull.head):
            forks, files = repository.fork_points(commit, pull.head, ""), repository.files(commit)
            # After a squash, the history does not show that a commit holds the pull request already.
            if len(forks) != 1 or any(b != files.get(p) for p, b in repository.changes(forks[0], pull.head).items()):
                return commit
    return next((fork for fork in repository.fork_points(tip, pull.head, "") if fork != pull.head), None)


def _earlier_bases(history: History, pull: Pull) -> Iterator[str]:
    yield history.base.repository.before_merge(history.base.commit, pull.head)
    memory = history.memory(pull)
    yield memory.base if memory.judged == pull.head else ""
    yield pull.base_commit


def _allowed_files(scope: Scope, changes: Changes) -> dict[str, Blob]:
    paths = [path for paths in (*scope.new_problems.values(), *scope.submitted.values()) for path in paths]
    if len(paths) > MAX_FILES or len(scope.new_problems) > MAX_PROBLEMS:
        raise UsageError(f"A pull request may bring up to {MAX_FILES:,} files and {MAX_PROBLEMS} problems.")
    return {path: blob for path in paths if (blob := changes[path])}


def _read_files(proposal: Proposal, scope: Scope, scratch: Path) -> None:
    for problem_id in scope.new_problems:
        folder = f"problems/{problem_id}"
        if (scratch / folder / REFERENCE).is_file():
            problem = read_problem(problem_id, scratch / folder / REFERENCE)
            proposal.problems[problem_id] = replace(problem, sources=replace(problem.sources, folder=folder))
    for problem_id, changed in scope.submitted.items():
        brought = (*changed, *scope.new_problems.get(problem_id, ()))
        has_prompt = any(Path(path).name == _PROMPT and (scratch / path).read_bytes().strip() for path in brought)
        entries = changed_entries(scratch, problem_id, set(changed))
        used = {path for sources in entries for path in paths_of(sources)}
        for sources in entries:
            others = used - paths_of(sources)
            files = tuple(path for path in changed if path not in others)
            proposal.entries.append(Entered(problem_id, sources, files, has_prompt))
        if not entries:
            kinds = "a .py file with ModelNew, or a .cu or .cpp file with forward"
            proposal.notes.append(f"It changes no entry in submissions/{problem_id}. One is {kinds}.")
    if len(proposal.entries) > MAX_ENTRIES:
        proposal.entries.clear()
        raise UsageError(f"A pull request may bring up to {MAX_ENTRIES} entries.")
