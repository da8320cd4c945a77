"""One device's work: entries are built side by side, and then judged one at a time."""

import threading
from concurrent.futures import Future
from dataclasses import replace

from judge.batch.checkers import Checkers
from judge.batch.tasks import Answer, Task, Worker
from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable
from judge.protocol.jobs import Seat
from judge.session.examiner import Examiner
from judge.session.rehearsals import Rehearsals, build_slots

# A stock build holds its slot for as long as twenty entries take, so more must be at hand than there are slots.
TASKS_FOR_A_SLOT = 4
CHECKS_AT_ONCE = 4


class Lane:
    def __init__(self, rehearsals: Rehearsals, seat: Seat, sandbox: bool, slots: int) -> None:
        self.device = seat.info
        self.capacity = TASKS_FOR_A_SLOT * slots
        self._rehearsals = rehearsals
        self._seat = seat
        self._examiner = Examiner(seat.name, sandbox)
        self._examiner.warm_up()
        # On the CPU, one check has work for every core.
        at_once = min(CHECKS_AT_ONCE, slots) if seat.info.kind == "cuda" else 1
        self._checkers = Checkers(seat.name, sandbox, at_once)
        self._checks_that_fit: dict[str, int] = {}
        self._changed = threading.Condition()
        self._ready: list[Task] = []
        self._running: list[Task] = []
        self._last_problem = ""

    def submit(self, task: Task) -> Future[Answer]:
        future: Future[Answer] = Future()
        # Not a pool, whose threads would hold up the exit after Ctrl-C.
        threading.Thread(target=lambda: future.set_result(self.run(task)), daemon=True).start()
        return future

    def run(self, task: Task) -> Answer:
        """From any number of threads."""
        try:
            if task.kind == "preflight":
                job = self._examiner.job(task.problem, task.entry, task.options)
                return Answer(fault=self._rehearsals.rehearse(job, self._seat, only_reference=True).lacks)
            options = self._examiner.rehearsed(task.problem, task.entry, task.options, self._rehearsals, self._seat)
            return self._in_turn(replace(task, options=options))
        except UsageError as error:
            return Answer(fault=printable(str(error)))
        except Exception as error:
            return Answer(trouble=printable(f"the worker failed: {type(error).__name__}: {error}"))

    def close(self) -> None:
        self._examiner.retire()
        self._checkers.retire()

    def _in_turn(self, task: Task) -> Answer:
        with self._changed:
            self._ready.append(task)
            self._changed.wait_for(lambda: self._next() is task and self._has_room_for(task))
            self._ready = [each for each in self._ready if each is not task]
            self._running.append(task)
            self._last_problem = task.problem.id
            self._changed.notify_all()
        try:
            return self._check(task) if task.kind == "check" else self._judge(task)
        finally:
            with self._changed:
                self._running = [each for each in self._running if each is not task]
                self._changed.notify_all()

    def _next(self) -> Task:
        """Large checks first, since checkers must make way for them. The last problem's reference has its process."""
        return min(self._ready, key=lambda task: (self._places(task), task.problem.id != self._last_problem))

    def _has_room_for(self, task: Task) -> bool:
        return len(self._running) < min(map(self._places, [*self._running, task]))

    def _places(self, task: Task) -> int:
        """How many tasks may run at once while it does. A check times nothing."""
        fit = self._checks_that_fit.get(task.problem.id, 1) if task.kind == "check" else 1
        return max(1, min(fit, self._checkers.count))

    def _judge(self, task: Task) -> Answer:
        self._checkers.make_way(places=0)
        try:
            judged = self._examiner.examine(task.problem, task.entry, task.options)
        except ProblemError:
            if not task.problem.allclose:
                raise
            # Our rule was only to be heard, and its float64 run may have ended the reference's process.
            judged = self._examiner.examine(task.problem, task.entry, replace(task.options, compare_rules=False))
        if judged.checks_that_fit:
            self._checks_that_fit[task.problem.id] = judged.checks_that_fit
        return Answer(judged.result, judged.ran_own_kernel, judged.rules_disagree)

    def _check(self, task: Task) -> Answer:
        self._examiner.close()
        checked = self._checkers.check(task.problem, self._places(task), waiting=len(self._ready))
        failed = [finding for finding in checked.findings if finding.status == "failed"]
        if checked.status == "judge_error":
            return Answer(trouble=checked.findings[0].message)
        if broken := [finding.message for finding in failed if finding.check == "runs"]:
            return Answer(fault=broken[0])
        return Answer(junk=tuple(finding.message for finding in failed))


class LocalCrew:
    """A lane for each of this machine's GPUs, or one for its CPU."""

    def __init__(self, device: str, sandbox: bool, slots: int | None = None) -> None:
        self._rehearsals = Rehearsals(sandbox, slots or build_slots())
        try:
            seats = self._rehearsals.survey(device)
        except BaseException:
            self._rehearsals.close()
            raise
        share = -(-self._rehearsals.slots // len(seats))
        self.lanes = [Lane(self._rehearsals, seat, sandbox, share) for seat in seats]

    def workers(self) -> list[Worker]:
        return list(self.lanes)

    def close(self) -> None:
        for lane in self.lanes:
            lane.close()
        self._rehearsals.close()
