"""Hands waiting submissions to the workers in their turns, and stores each one's outcome exactly once."""

import logging
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from judge.batch.dispatch import MOST_TRIES
from judge.batch.tasks import Answer, Task, Worker, WorkerLostError, WorkerPool
from judge.common.errors import JudgeError, ProblemError, UsageError
from judge.common.text import printable
from judge.problems.contest import Contest
from judge.remote.api import Failure
from judge.results.result import Origin, Result, Verdict
from judge.results.store import Store
from judge.scheduling.examiner import Options
from judge.server.catalog import Catalog
from judge.server.orders import entry_of
from judge.server.submissions import Outcome, Stage, Submission, Submissions
from judge.server.updates import Updates
from judge.session.recorder import Recorder

_LOOK_EVERY_S, _PAUSE_AFTER_ERROR_S = 1.0, 5.0
_HELD = "Held up by a fault on the server. It keeps its date, and goes on once the organiser has mended that."
_log = logging.getLogger(__name__)


class Scheduler:
    def __init__(
        self, contest: Contest, submissions: Submissions, pool: WorkerPool, on_publish: Callable[[], None]
    ) -> None:
        self.updates = Updates()
        self._contest = contest
        self._catalog = Catalog(contest)
        self._store = Store(contest.leaderboard)
        self._submissions = submissions
        self._pool = pool
        self._on_publish = on_publish
        self._running: dict[Future[Answer], tuple[Submission, Worker]] = {}
        self._held: dict[str, float] = {}
        """When to try each again."""
        self._failures: Counter[str] = Counter()
        self._has_news, self._is_stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def start(self) -> None:
        """Starts its thread. What the last server left running is judged again."""
        for submission in self._submissions.in_stage("running"):
            self._submissions.move(submission, "waiting")
        self._thread.start()

    def wake(self) -> None:
        self._has_news.set()

    def stop(self) -> None:
        """Call it before the workers are closed, whose runs would then end as the judge's failures."""
        self._is_stopping.set()
        self.wake()
        self._thread.join()

    def _serve(self) -> None:
        while not self._is_stopping.is_set():
            self._has_news.clear()
            try:
                for future in [each for each in self._running if each.done()]:
                    self._take_answer(future)
                self._hand_out()
                for submission in self._due("judged"):
                    with self._holding_on_error(submission):
                        self._publish(submission)
            except Exception as error:
                # A full disk, say, or a contest.yaml that is being edited. No step counts until it is stored.
                _log.error(printable(f"The queue is held up, and will try again: {error}"))
                self._is_stopping.wait(_PAUSE_AFTER_ERROR_S)
            self._has_news.wait(_LOOK_EVERY_S)

    def _hand_out(self) -> None:
        workers, settings = self._pool.workers(), self._contest.settings()
        scoring = [each for each in workers if settings.scores_on(each.device.kind, each.device.name)] or workers
        # Half of a batch's number, since a newcomer's build has to wait for those that were handed out before.
        room = {worker: max(2, worker.capacity // 2) - self._load(worker) for worker in workers}
        for submission in self._due("waiting", sum(room.values())):
            if free := [each for each in (scoring if submission.publish else workers) if room[each] > 0]:
                room[worker := min(free, key=self._load)] -= 1
                with self._holding_on_error(submission):
                    self._start(submission, worker)

    def _due(self, stage: Stage, count: int = sys.maxsize // 2) -> list[Submission]:
        self._held = {name: until for name, until in self._held.items() if until > time.monotonic()}
        found = self._submissions.in_stage(stage, count + len(self._held))
        return [each for each in found if each.id not in self._held]

    @contextmanager
    def _holding_on_error(self, submission: Submission) -> Iterator[None]:
        """Puts off an entry that meets a fault of the organiser's, so that it keeps its date. Others go on."""
        try:
            yield
        except (UsageError, JudgeError) as error:
            is_gone = submission.problem not in self._contest.problem_files()
            if isinstance(error, ProblemError) and (is_gone or not submission.publish):
                self._finish(submission, Outcome(failure=Failure("invalid_problem", str(error))))
                return
            self._held[submission.id] = time.monotonic() + _PAUSE_AFTER_ERROR_S
            if _HELD not in self.updates.progress(submission.id):
                self.updates.report(submission.id, _HELD)
                _log.error(printable(f"{submission.id} is held up, and will be tried again: {error}"))

    def _load(self, worker: Worker) -> int:
        return sum(each is worker for _, each in self._running.values())

    def _start(self, submission: Submission, worker: Worker) -> None:
        order = self._submissions.order(submission)
        problem, entry = self._catalog.problem_of(order, submission.problem), entry_of(order)
        options = Options(
            author=submission.name,
            seed=order.seed,
            seed_is_shared=order.compared,
            time_limit_s=order.time_limit,
            timing=order.timing,
            publish=order.publish,
            stock_build=order.stock_build,
            time_compiled=order.time_compiled,
            private=(str(self._contest.root),),
            in_bulk=self._load(worker) > 1,
            turn=submission.turn,
        )
        self._submissions.move(submission, "running")
        progress = partial(self.updates.report, submission.id)
        future = worker.submit(Task("profile" if order.profile else "run", problem, entry, options, progress))
        self._running[future] = submission, worker
        future.add_done_callback(lambda done: self.wake())

    def _take_answer(self, future: Future[Answer]) -> None:
        submission = self._running[future][0]
        try:
            answer = future.result()
        except WorkerLostError as error:
            answer = Answer(internal_error=str(error))
        # Without torch's version, the referee did not get through the run.
        was_cut_short = bool(answer.internal_error or (answer.result and answer.result.toolchain.torch is None))
        if was_cut_short and self._failures[submission.id] + 1 < MOST_TRIES:
            self._submissions.move(submission, "waiting")
            self._failures[submission.id] += 1
        elif answer.result:
            outcome = Outcome(_as_received(answer.result, submission), answer.profile, answer.ran_own_kernel)
            if submission.publish:
                self._submissions.move(submission, "judged", outcome)
            else:
                self._finish(submission, outcome)
        elif answer.problem_error:
            self._finish(submission, Outcome(failure=Failure("invalid_problem", answer.problem_error)))
        else:
            self._finish(submission, Outcome(failure=Failure("judge_error", answer.internal_error)))
        del self._running[future]

    def _publish(self, submission: Submission) -> None:
        """Puts a stored outcome on the leaderboard. Doing that again after a crash writes the same file."""
        order, result = self._submissions.order(submission), self._submissions.outcome(submission).result
        assert result is not None
        if result.verdict is not Verdict.JUDGE_ERROR:
            problem = self._catalog.problem_of(order, submission.problem)
            result = Recorder(self._contest, self._store, problem, entry_of(order), publish=True).record(result)
            if result.verdict is Verdict.JUDGE_ERROR:
                raise JudgeError(result.message)
            self._on_publish()
        self._finish(submission, Outcome(result))

    def _finish(self, submission: Submission, outcome: Outcome) -> None:
        self._submissions.move(submission, "done", outcome)
        self._failures.pop(submission.id, None)
        self.updates.report_end(submission.id)
        said = outcome.result.verdict if outcome.result else outcome.failure and outcome.failure.message
        kind = "entry" if submission.publish else "trial"
        _log.info(printable(f"{submission.id}  {submission.name}  {kind}  {submission.problem or 'text'}  {said}"))


def _as_received(result: Result, submission: Submission) -> Result:
    return replace(result, id=submission.id, origin=Origin(submission.received_at))
