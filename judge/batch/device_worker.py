"""Runs tasks on one device: entries are built in parallel, and then judged one at a time."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from judge.authoring.profile import NEEDS_A_GPU, profile_job
from judge.batch.tasks import Answer, Task, Worker
from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable
from judge.protocol.jobs import DeviceDescription
from judge.results.result import Verdict
from judge.scheduling.examiner import Examiner
from judge.scheduling.prebuilder import Prebuilder
from judge.scheduling.queue import DeviceQueue
from judge.scheduling.used_files import for_used_files

# A stock build holds its slot for as long as twenty entries take, so more must be at hand than there are slots.
TASKS_FOR_A_SLOT = 4
_ROLE = "judge.batch.referee"


class DeviceWorker:
    """Runs the tasks of a batch or a server on one device."""

    def __init__(self, prebuilder: Prebuilder, device: DeviceDescription, sandbox: bool, slots: int) -> None:
        self.device = device.info
        self.capacity = TASKS_FOR_A_SLOT * slots
        self._prebuild = partial(prebuilder.prebuild, device=device)
        self._examiner = Examiner(device.name, sandbox, preloads_triton=device.info.kind == "cuda", role=_ROLE)
        self._examiner.referee.warm_up()
        self._queue = DeviceQueue(self._examiner, self._prebuild)

    def submit(self, task: Task) -> Future[Answer]:
        future: Future[Answer] = Future()
        # Not a pool, whose threads would hold up the exit after Ctrl-C.
        threading.Thread(target=lambda: future.set_result(self.run(task)), daemon=True).start()
        return future

    def run(self, task: Task) -> Answer:
        """Runs a task and returns its answer, also if it fails. Any number of threads may call it."""
        try:
            if task.kind == "preflight":
                job = self._examiner.job(task.problem, task.entry, task.options)
                return Answer(problem_error=self._prebuild(job, only_reference=True).lacks)
            with self._queue.turn(task.problem, task.entry, task.options, can_wait=task.kind == "check") as options:
                steps = {"entry": self._judge, "check": self._check, "run": self._run, "profile": self._profile}
                return steps[task.kind](replace(task, options=options))
        except UsageError as error:
            return Answer(problem_error=printable(str(error)))
        except Exception as error:
            return Answer(internal_error=printable(f"the worker failed: {type(error).__name__}: {error}"))

    def close(self) -> None:
        self._examiner.retire()

    def _judge(self, task: Task) -> Answer:
        try:
            judged = self._examiner.examine(task.problem, task.entry, task.options)
        except ProblemError:
            if not task.problem.allclose:
                raise
            # The judge's rule ran only for comparison, and its float64 run may have ended the reference's process.
            judged = self._examiner.examine(task.problem, task.entry, replace(task.options, compare_rules=False))
        return Answer(judged.result, judged.ran_own_kernel, judged.rules_disagree)

    def _run(self, task: Task) -> Answer:
        if task.options.publish:
            return Answer(self._examiner.judge(task.problem, task.entry, task.options, task.progress))
        judged = self._examiner.examine(task.problem, task.entry, task.options, task.progress)
        return Answer(for_used_files(judged, task.entry), judged.ran_own_kernel)

    def _profile(self, task: Task) -> Answer:
        if self.device.kind != "cuda":
            raise UsageError(NEEDS_A_GPU)
        job = replace(self._examiner.job(task.problem, task.entry, task.options), keep_warm=False, in_bulk=False)
        judged = profile_job(job, self._examiner.device, task.progress)
        return Answer(judged.result, profile=judged.profile)

    def _check(self, task: Task) -> Answer:
        job = self._examiner.job(task.problem, task.entry, task.options)
        job = replace(job, only_junk=True, time_limit_s=None, compare_rules=False)
        judged = self._examiner.referee.judge(job, task.progress)
        if judged.result.verdict is Verdict.JUDGE_ERROR:
            return Answer(internal_error=judged.result.message)
        failed = [finding for finding in judged.findings if finding.status == "failed"]
        if broken := [finding.message for finding in failed if finding.check == "runs"]:
            return Answer(problem_error=broken[0])
        return Answer(trivial_answers=tuple(finding.message for finding in failed))


class LocalWorkerPool:
    """Holds a worker for each of this machine's GPUs, or one for its CPU."""

    def __init__(self, device: str, sandbox: bool, slots: int | None = None) -> None:
        self._prebuilder = Prebuilder(device, sandbox, slots)
        share = -(-self._prebuilder.slots // len(self._prebuilder.devices))
        self.device_workers = [
            DeviceWorker(self._prebuilder, device, sandbox, share) for device in self._prebuilder.devices
        ]

    def workers(self) -> list[Worker]:
        return list(self.device_workers)

    def close(self) -> None:
        for worker in self.device_workers:
            worker.close()
        self._prebuilder.close()
