"""When the host first received each entry, and which entries of other pull requests are like it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from judge.contest.pulls.base import Base
from judge.contest.pulls.hosts import Host
from judge.contest.pulls.proposal import Entered, read_proposal
from judge.contest.pulls.pull import Memory, Pull, earliest, memory_in
from judge.copies.search import CopySearch, Dated
from judge.results.result import Original


class History:
    def __init__(self, base: Base, host: Host | None) -> None:
        self._base = base
        self._host = host
        self.merged: Sequence[Pull] = ()
        """Those that wait to be published. Like open ones, they may hold an original."""
        self._memories: dict[int | None, Memory] = {}
        self._arrivals: dict[int | None, dict[str, str]] = {}
        self._read: dict[tuple[int | None, str, str], list[Entered]] = {}

    @cached_property
    def open_pulls(self) -> list[Pull]:
        return self.fetched(self._host.open_pulls()) if self._host else []

    def fetched(self, pulls: Sequence[Pull]) -> list[Pull]:
        """Without those whose head has moved on or is gone."""
        here = self._base.repository.fetch_missing({pull.head: f"refs/pull/{pull.number}/head" for pull in pulls})
        return [pull for pull in pulls if pull.head in here]

    def memory(self, pull: Pull) -> Memory:
        if pull.number not in self._memories:
            comment = self._host.own_comment(pull.number) if self._host and pull.number else None
            self._memories[pull.number] = memory_in(comment.text if comment else "")
        return self._memories[pull.number]

    def arrivals(self, pull: Pull) -> dict[str, str]:
        if pull.number not in self._arrivals:
            pushes = self._host.pushes(pull) if self._host else {pull.head: pull.updated_at}
            self._arrivals[pull.number] = earliest(self.memory(pull).arrivals, pushes)
        return self._arrivals[pull.number]

    def received_at(self, pull: Pull, entry: Entered) -> str:
        """A push that leaves an entry's files as they were leaves its date too."""
        wanted = entry.sources.digest()
        dates = [time for time, each in self._versions(pull, entry.problem) if each.sources.digest() == wanted]
        return min([*dates, self.arrivals(pull)[pull.head]])

    def alike(self, pull: Pull, problem: str, search: CopySearch) -> Iterator[Dated]:
        """The pull request's own earlier versions too, since they show who was first."""
        for other in {each.number: each for each in (*self.open_pulls, *self.merged, pull)}.values():
            # The head is at hand, and the rest of its history costs requests.
            if any(search.share_from(each.sources) for each in self._entries(other, other.head, problem)):
                for time, each in self._versions(other, problem):
                    if share := search.share_from(each.sources):
                        sources = each.sources
                        yield Dated(time, Original(other.author, sources.main, sources.digest(), share, other.number))

    def _versions(self, pull: Pull, problem: str) -> list[tuple[str, Entered]]:
        arrivals = self.arrivals(pull)
        here = self._base.repository.fetch_missing({commit: commit for commit in arrivals})
        return [(arrivals[commit], each) for commit in sorted(here) for each in self._entries(pull, commit, problem)]

    def _entries(self, pull: Pull, commit: str, problem: str) -> list[Entered]:
        key = (pull.number, commit, problem)
        if key not in self._read:
            self._read[key] = read_proposal(self._base, pull, commit, only=problem).entries
        return self._read[key]
