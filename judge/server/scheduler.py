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
from datetime import timedelta
from functools import partial

from judge.batch.dispatch import MOST_TRIES
from judge.batch.tasks import Answer, Task, Worker, WorkerLostError, WorkerPool
from judge.common.errors import JudgeError, UsageError
from judge.common.text import printable
from judge.problems.contest import Contest
from judge.remote.api import Failure
from judge.results.result import Origin, Result, Verdict
from judge.results.store import Store
from judge.scheduling.examiner import Options
from judge.server.catalog import Catalog
from judge.server.clock import moment_of, now
from judge.server.orders import entry_of
from judge.server.originals import WaitingOriginals
from judge.server.submissions import Outcome, Stage, Submission, Submissions
from judge.server.updates import Updates
from judge.session.recorder import Recorder

_LOOK_EVERY_S, _PAUSE_AFTER_ERROR_S = 1.0, 5.0
_LONGEST_PAUSE, _HELD_AT_MOST = timedelta(minutes=10), timedelta(days=1)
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
        self._originals = WaitingOriginals(submissions)
        self._pool = pool
        self._on_publish = on_publish
        self._running: dict[Future[Answer], tuple[Submission, Worker]] = {}
        self._held: dict[str, float] = {}
        """When to try each again."""
        self._had_scoring_worker = False
        """Whether it has had a worker whose device gives points."""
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
        scoring = [each for each in workers if settings.scores_on(each.device.kind, each.device.name)]
        self._had_scoring_worker = bool(settings.gpu) and (self._had_scoring_worker or bool(scoring))
        # Half of a batch's number, since a newcomer's build has to wait for those that were handed out before.
        room = {worker: max(2, worker.capacity // 2) - self._load(worker) for worker in workers}
        for submission in self._due("waiting", sum(room.values())):
            fitting = scoring if submission.publish and self._had_scoring_worker else workers
            if not fitting:
                self._hold(submission, f"no worker with {settings.gpu} is there")
            elif free := [each for each in fitting if room[each] > 0]:
                room[worker := min(free, key=self._load)] -= 1
                with self._holding_on_error(submission):
                    self._start(submission, worker)

    def _due(self, stage: Stage, count: int = sys.maxsize // 2) -> list[Submission]:
        self._held = {name: until for name, until in self._held.items() if until > time.monotonic()}
        found = self._submissions.in_stage(stage, count + len(self._held))
        return [each for each in found if each.id not in self._held]

    @contextmanager
    def _holding_on_error(self, submission: Submission) -> Iterator[None]:
        try:
            yield
        except (UsageError, JudgeError) as error:
            failure = Failure("invalid_problem" if isinstance(error, UsageError) else "judge_error", str(error))
            self._fail(submission, Outcome(failure=failure), str(error))

    def _fail(self, submission: Submission, outcome: Outcome, cause: str) -> None:
        """Ends a trial that met a fault of the server's. An entry waits for it to be mended, and so keeps its date."""
        is_recent = submission.received_at > now(-_HELD_AT_MOST)
        if submission.publish and is_recent and submission.problem in self._contest.problem_files():
            self._hold(submission, cause)
        else:
            self._finish(submission, outcome)

    def _hold(self, submission: Submission, cause: str) -> None:
        # The longer a fault has lasted, the less of the GPU goes into meeting it again.
        pause = min((moment_of(now()) - moment_of(submission.received_at)) / 4, _LONGEST_PAUSE)
        self._held[submission.id] = time.monotonic() + max(pause.total_seconds(), _PAUSE_AFTER_ERROR_S)
        if submission.stage == "waiting":
            self._submissions.move(submission, "waiting")
        if _HELD not in self.updates.progress(submission.id):
            self.updates.report(submission.id, _HELD)
            _log.error(printable(f"{submission.id} is held up, and will be tried again: {cause}"))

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
        if answer.result:
            outcome = Outcome(self._as_received(answer.result, submission), answer.profile, answer.ran_own_kernel)
        elif answer.problem_error:
            outcome = Outcome(failure=Failure("invalid_problem", answer.problem_error))
        else:
            outcome = Outcome(failure=Failure("judge_error", answer.internal_error))
        # Without torch's version, the referee did not get through the run.
        if answer.result and answer.result.toolchain.torch is not None:
            if submission.publish:
                self._submissions.move(submission, "judged", outcome)
            else:
                self._finish(submission, outcome)
        elif not answer.problem_error and self._failures[submission.id] + 1 < MOST_TRIES:
            self._submissions.move(submission, "waiting")
            self._failures[submission.id] += 1
        else:
            cause = answer.result.message if answer.result else answer.problem_error or answer.internal_error
            self._fail(submission, outcome, cause)
        del self._running[future]

    def _publish(self, submission: Submission) -> None:
        """Puts a stored outcome on the leaderboard. Doing that again after a crash writes the same file."""
        order, result = self._submissions.order(submission), self._submissions.outcome(submission).result
        assert result is not None
        if result.verdict is not Verdict.JUDGE_ERROR:
            problem = self._catalog.problem_of(order, submission.problem)
            waiting = partial(self._originals.alike, submission)
            result = Recorder(self._contest, self._store, problem, entry_of(order), True, waiting).record(result)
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

    def _as_received(self, result: Result, submission: Submission) -> Result:
        settings, notes = self._contest.settings(), result.notes
        if submission.publish and settings.gpu and not self._had_scoring_worker:
            notes += (f"It earns no points, since the contest scores on {settings.gpu}, which this server lacks.",)
        return replace(result, id=submission.id, origin=Origin(submission.received_at), notes=notes)
