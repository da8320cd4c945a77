"""Judges one pull request, all open ones or all merged ones, and yields each report as it is made."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timezone

from judge.common.errors import JudgeError, UsageError
from judge.contest.pulls.api import ApiError
from judge.contest.pulls.base import base_at
from judge.contest.pulls.delivery import note_arrival
from judge.contest.pulls.git import Repository
from judge.contest.pulls.history import History
from judge.contest.pulls.hosts import Host
from judge.contest.pulls.proposal import read_proposal
from judge.contest.pulls.pull import Pull
from judge.contest.pulls.report import Report
from judge.contest.pulls.scoring import Scorer
from judge.problems.contest_settings import timestamp
from judge.scheduling.request import default_author

_MOST_FAILURES = 3


@dataclass(frozen=True)
class Bot:
    repository: Repository
    device: str
    allow_unconfined: bool
    tell: Callable[[str], None]

    def between_refs(
        self, base_ref: str, head_ref: str, author: str, received_at: str, publishing: bool
    ) -> Iterator[Report]:
        base, head = self._commit(base_ref), self._commit(head_ref)
        now = timestamp(datetime.now(timezone.utc))
        merged_at = now if head != base and self.repository.contains(base, head) else ""
        author = " ".join(author.split()) or default_author()
        pull = Pull(
            number=None, author=author, head=head, created_at=received_at, updated_at=received_at, merged_at=merged_at
        )
        with self._at(base, None, []) as (_, scorer):
            yield scorer.score(pull, publishing)

    def one(self, host: Host, number: int, publishing: bool) -> Iterator[Report]:
        pull = host.pull(number)
        if pull.base_branch != host.branch:
            raise UsageError(f"Pull request {number} is for {pull.base_branch}, and the contest is on {host.branch}.")
        if publishing and not pull.is_merged:
            raise UsageError(f"Pull request {number} is not merged, so it cannot be published.")
        with self._on(host) as (history, scorer):
            if not history.fetched([pull]):
                raise JudgeError(f"Commit {pull.head[:10]} of pull request {number} cannot be fetched. Try again.")
            if publishing and number in history.base.published_pulls():
                self.tell(f"Pull request {number} is published already")
            else:
                yield scorer.score(pull, publishing)

    def every_open(self, host: Host, may_post: bool) -> Iterator[Report]:
        with self._on(host) as (history, scorer):
            noted: set[tuple[int | None, str]] = set()
            for pull in [pull for pull in history.open_pulls if _lacks_a_verdict(history, pull, scorer.scores)]:
                # Judging takes a while, and pushes meanwhile should not wait for their dates.
                if may_post:
                    _note_arrivals(host, History(history.base, host, history.merged) if noted else history, noted)
                self.tell(f"Pull request {pull.number}")
                yield scorer.score(pull, publishing=False)

    def every_merged(self, host: Host) -> Iterator[Report]:
        """Judges all unpublished merged pull requests, not only the last: a host drops queued runs, and runs die."""
        with self._on(host) as (history, scorer):
            for pull in history.lost:
                self.tell(f"Pull request {pull.number} is skipped, since its commit cannot be fetched")
            for pull in history.merged:
                proposal = read_proposal(history, pull)
                is_entered = proposal.entries or (proposal.refusals and history.brought(pull, pull.head))
                if is_entered and not history.memory(pull).unpublishable:
                    self.tell(f"Pull request {pull.number}")
                    yield scorer.score(pull, publishing=True)

    def _commit(self, ref: str) -> str:
        if commit := self.repository.commit(ref):
            return commit
        raise UsageError(f"{ref} names no commit in {self.repository.root}.")

    def _on(self, host: Host) -> AbstractContextManager[tuple[History, Scorer]]:
        merged = host.merged_pulls()  # First, so that the branch holds them all.
        return self._at(self.repository.fetch_branch(host.branch), host, merged)

    @contextmanager
    def _at(self, commit: str, host: Host | None, merged: list[Pull]) -> Iterator[tuple[History, Scorer]]:
        with base_at(self.repository, commit) as base:
            for file in base.skipped:
                self.tell(f"Skipped {file}")
            history = History(base, host, merged)
            with closing(Scorer(history, self.device, self.allow_unconfined, self.tell)) as scorer:
                yield history, scorer


def _note_arrivals(host: Host, history: History, noted: set[tuple[int | None, str]]) -> None:
    for pull in history.open_pulls:
        if (pull.number, pull.head) not in noted:
            noted.add((pull.number, pull.head))
            if pull.head not in history.memory(pull).arrivals and _lacks_a_verdict(history, pull, False):
                with suppress(ApiError):  # Posting its verdict will name the cause.
                    note_arrival(host, pull, history.arrivals(pull))


def _lacks_a_verdict(history: History, pull: Pull, can_score: bool) -> bool:
    memory = history.memory(pull)
    if memory.judged == pull.head:
        return 0 < memory.failures < _MOST_FAILURES or (can_score and not memory.scored)
    proposal = read_proposal(history, pull)
    return bool(memory.arrivals or proposal.entries or proposal.problems or proposal.refusals or proposal.notes)
