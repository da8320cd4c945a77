"""What a person can ask of the server, whether through the API, the browser or KernelGYM's routes."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool

from judge.problems.contest import Contest
from judge.remote.api import Board, Order, Status
from judge.results.result import Result
from judge.server.catalog import Catalog
from judge.server.clock import now
from judge.server.limits import require_room
from judge.server.orders import check_order, entry_of
from judge.server.published import Published
from judge.server.refusal import RefusalError
from judge.server.scheduler import Scheduler
from judge.server.submissions import Outcome, Submission, Submissions
from judge.server.tokens import Person, Tokens

_TRIALS_ON_THE_BOARD = 200
_PLACE_EVERY_S = 2.0


class Service:
    def __init__(self, contest: Contest, tokens: Tokens, submissions: Submissions, scheduler: Scheduler) -> None:
        self.contest = contest
        self.catalog = Catalog(contest)
        self.submissions = submissions
        self.tokens = tokens
        self._scheduler = scheduler
        self._published = Published(contest)

    def person(self, token: str) -> Person:
        if found := self.tokens.owner(token):
            return found
        raise RefusalError(HTTPStatus.UNAUTHORIZED, "The server does not know this token, or it has been revoked.")

    def submit(self, person: Person, order: Order, label: str = "") -> Submission:
        """Queues an order, or finds it if it was sent before. `label` is a client's own name for it."""
        received_at = now()
        check_order(order, person)
        if order.problem:
            order = replace(order, problem=self.catalog.id_of(order.problem, person))
        # First, so that a retry gets its submission also after the closing.
        if earlier := self.submissions.sent_before(person.name, order):
            return earlier
        if order.publish:
            self.catalog.require_open(order.problem, received_at)
        entry_of(order)
        admit = partial(require_room, person=person, publish=order.publish, settings=self.contest.settings())
        submission = self.submissions.add(person.name, order, received_at, label, admit)
        self._scheduler.wake()
        return submission

    def own(self, person: Person, identifier: str) -> Submission:
        """Finds one of that person's submissions. Another's is refused just as one that does not exist."""
        if found := self.submissions.find(person.name, identifier):
            return found
        raise RefusalError(HTTPStatus.NOT_FOUND, "You have no submission with this id.")

    def status(self, person: Person, identifier: str) -> Status:
        submission = self.own(person, identifier)
        status = Status(id=submission.id, state="running", received_at=submission.received_at)
        if submission.stage == "done":
            return replace(status, state="done", **vars(self._outcome(submission)))
        progress, ahead = self._scheduler.updates.progress(identifier), self.submissions.ahead_of(submission)
        if progress or (submission.stage != "waiting" and not ahead):
            return replace(status, progress=progress)
        return replace(status, state="waiting", ahead=ahead)

    def verdicts(self, person: Person, submissions: Sequence[Submission]) -> dict[str, str]:
        """Gives the verdict that holds now for each finished submission, or else that it is disqualified."""
        done = [each for each in submissions if each.stage == "done"]
        current = self._published.current(person.name, [each.id for each in done if each.publish])
        changed = {name: "disqualified" if each.disqualified else each.verdict.value for name, each in current.items()}
        return {each.id: each.verdict for each in done} | changed

    def _outcome(self, submission: Submission) -> Outcome:
        outcome = self.submissions.outcome(submission)
        current = self._published.current(submission.name, [submission.id] if submission.publish else [])
        return replace(outcome, result=current.get(submission.id, outcome.result))

    async def next_status(self, person: Person, identifier: str, wait_s: float, after: int) -> Status:
        """Waits until it is done, has over `after` lines of progress, or has moved up in the queue."""
        deadline, place = time.monotonic() + wait_s, None
        with self._scheduler.updates.listening(identifier) as changed:
            while True:
                changed.clear()
                status = await run_in_threadpool(self.status, person, identifier)
                has_news = status.state == "done" or len(status.progress) > after or place not in (None, status.ahead)
                if has_news or (left_s := deadline - time.monotonic()) <= 0:
                    return status
                place = status.ahead
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(left_s, _PLACE_EVERY_S))

    def board(self, person: Person) -> Board:
        published = self._published.all()
        problems, settings, date = self.catalog.ids(person), self.contest.settings(), now()
        opened = {name: terms for name, terms in settings.problems.items() if _covers(name, problems)}
        return Board(
            replace(settings, problems=opened),
            tuple(problems),
            tuple(filter(self.contest.own_problem_files().__contains__, problems)),
            tuple(_figures_of(each) for each in published if settings.terms(each.problem).opens <= date),
            tuple(map(_figures_of, self.submissions.trials(person.name, _TRIALS_ON_THE_BOARD))),
        )


def _covers(name: str, problems: list[str]) -> bool:
    return any(f"{problem}/".startswith(f"{name}/") for problem in problems)


def _figures_of(result: Result) -> Result:
    """Leaves out all that an entry's own text could have reached, and the bulky samples."""
    workloads = tuple(replace(each, measurement=None) for each in result.workloads)
    return replace(
        result, message="", notes=(), log="", builds=(), entry_files=(), measurement=None, workloads=workloads
    )
