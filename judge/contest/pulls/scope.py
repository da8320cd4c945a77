"""Decides what a pull request may change: new problems, and its author's own entries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from judge.common.text import suggestion
from judge.contest.pulls.git import Blob
from judge.contest.pulls.paths import folded, is_inside, why_odd
from judge.problems.problem import REFERENCE

Changes = Mapping[str, Blob | None]


@dataclass
class Scope:
    new_problems: dict[str, list[str]] = field(default_factory=dict)
    submitted: dict[str, list[str]] = field(default_factory=dict)
    """The allowed paths under submissions/, by problem. `new_problems` has those under problems/."""
    forbidden: dict[str, str] = field(default_factory=dict)
    """The other paths, each with the reason."""
    organisers_only: set[str] = field(default_factory=set)
    """The forbidden paths that an organiser may change."""


def scope_of(
    changes: Changes, existing: Mapping[str, Blob], bundled: Iterable[str], owners: Mapping[str, str], author: str
) -> Scope:
    """Sorts the changed paths into allowed and forbidden.

    `existing` holds the files of the branch merged into, and `bundled` the ids of the bundled problems that are open.
    """
    known = {*bundled, *_problem_ids(existing)}
    added = [each for each in _problem_ids(path for path, blob in changes.items() if blob) if each not in known]
    new = [each for each in added if not any(_overlap(each, other) for other in {*known, *added} - {each})]
    spellings = {folded(path): path for path in existing if changes.get(path, True)}
    scope = Scope()
    for path, blob in changes.items():
        top, _, rest = path.partition("/")
        problem = max((each for each in (*known, *new) if rest.startswith(f"{each}/")), key=len, default="")
        reason = ""
        if top not in ("problems", "submissions"):
            reason = "only submissions/ and new folders in problems/ are open to a pull request"
        elif top == "problems" and problem not in new:
            reason = _why_no_new_problem(rest, problem, added)
        elif not problem:
            reason = f"it lies in no problem's folder.{suggestion(rest.rpartition('/')[0], known, 0.7)}".rstrip(".")
        elif path in existing and owners.get(path) != author.casefold():
            owner = owners.get(path)
            reason = f"it belongs to {owner}" if owner else "no merged pull request shows that it is this author's"
        if reason:
            scope.forbidden[path] = reason
            scope.organisers_only.add(path)
        elif odd := why_odd(path, blob):
            scope.forbidden[path] = odd
        elif blob and (other := spellings.setdefault(folded(path), path)) != path:
            scope.forbidden[path] = f"only its case or accents tell it from {other}"
        elif blob:
            (scope.new_problems if top == "problems" else scope.submitted).setdefault(problem, []).append(path)
    return scope


def _problem_ids(paths: Iterable[str]) -> list[str]:
    parts = (path.split("/") for path in paths if path.startswith("problems/"))
    return ["/".join(names[1:-1]) for names in parts if len(names) > 2 and names[-1] == REFERENCE]


def _overlap(one: str, other: str) -> bool:
    return is_inside(folded(one), folded(other)) or is_inside(folded(other), folded(one))


def _why_no_new_problem(path: str, problem: str, added: list[str]) -> str:
    if problem:
        return f"{problem} exists, and only an organiser may change it"
    if any(is_inside(path, each) for each in added):
        return "its problem's id lies inside another's, holds another's, or differs from one only in case"
    return f"it lies in no folder with a {REFERENCE}"
