"""The two runners of a run, and the two models that they hold for one workload."""

import gc
from contextlib import closing, suppress

from judge.checking.checker import Checker
from judge.common.errors import JudgeError
from judge.evaluation.calls import Calls
from judge.evaluation.entry import Entry
from judge.evaluation.memory import MemoryBudget
from judge.evaluation.oracle import Oracle
from judge.evaluation.plan import Workload
from judge.evaluation.reference import Reference, reference_client
from judge.evaluation.reference_reuse import release_reference
from judge.evaluation.seeds import derived_seed
from judge.workers import limits
from judge.workers.client import RunnerClient
from judge.workers.context import RunContext
from judge.workers.pool import Connection


class Models:
    """Both models for one workload, and what every stage uses to call them. Neither is loaded yet."""

    def __init__(self, runners: "Runners", workload: Workload, calls_seed: int) -> None:
        context, weights_seed = runners.context, derived_seed(runners.seed, "models")
        self.context = context
        self.workload = workload
        self.seed = calls_seed
        self.reference = Reference(context, runners.reference, weights_seed, workload.arguments, runners.hidden_tests)
        self.entry = Entry(context, runners.entry, self.reference)
        self.memory = MemoryBudget(context, self.reference, self.entry)
        self.oracle = Oracle(self.reference, runners.checker, self.memory.make_for_replica)
        self.calls = Calls(self.reference, self.entry, self.oracle, self.memory, calls_seed)


class Runners:
    """The reference's runner and the entry's, which serve all of a run's workloads, one after another."""

    def __init__(self, context: RunContext, seed: int, for_hidden_tests: bool = False) -> None:
        job, (for_reference, for_entry) = context.job, take_runners(context)
        self.context = context
        self.seed = seed
        self.hidden_tests = job.problem.hidden_tests if for_hidden_tests else None
        self.reference = reference_client(context, for_reference)
        code = {"problem": job.problem.sources, "entry": job.entry}
        self.entry = RunnerClient(context, for_entry, code, limits.memory_limit(job), is_reference=False)
        self.checker = Checker(job.problem.settings.tolerance, context.shared_memory.chunk, context.device_for)
        self.models = Models(self, Workload(), seed)
        """Those of the workload in hand."""
        self._visits: list[int] = []
        self._earlier_calls = 0
        self._rules_disagreed = False
        self._reference_is_spent = self._dropout_was_off = False

    @property
    def right_calls(self) -> int:
        return self._earlier_calls + self.models.calls.count

    @property
    def dropout_off(self) -> bool:
        """Whether any workload has switched dropout off, which lasts as long as the runners do."""
        return self._dropout_was_off or self.models.reference.dropout_off

    def rules_disagree(self, accepted: bool) -> bool:
        """Says whether the judge's rule and `allclose` would give different verdicts on the calls that were made."""
        latest = self.models.oracle.rules_disagree(accepted)
        return (latest or self._rules_disagreed) if accepted else (latest and not self._rules_disagreed)

    def emulate_if_needed(self) -> None:
        for client in (self.reference, self.entry):
            client.emulate_if_needed(derived_seed(self.seed, "warps"))

    def switch_to(self, workload: Workload) -> Models:
        """Makes new models for a workload. One that is taken up again gets inputs that the entry has not seen."""
        self._earlier_calls, self._rules_disagreed = self.right_calls, self.rules_disagree(accepted=True)
        self._reference_is_spent |= self.models.reference.is_spent
        self._dropout_was_off = self.dropout_off
        visit = workload.position, self._visits.count(workload.position)
        self._visits.append(workload.position)
        seed = self.seed if visit == (0, 0) else derived_seed(self.seed, f"workload {visit[0]}", visit[1])
        self.models = Models(self, workload, seed)
        if self.reference.arena.total_size() > 2 * self.context.device.batch_bytes:
            self._free_memory()
        return self.models

    def close(self, reference_is_sound: bool) -> None:
        """Ends the entry's runner. The reference's goes back to the pool if it can serve its problem again."""
        self.entry.lock.close()
        self.context.pool.close(self.entry.connection)
        is_unchanged = not (self._reference_is_spent or self.dropout_off)
        release_reference(self.models.reference, reference_is_sound and is_unchanged and self.context.job.keep_warm)

    def end(self) -> None:
        """Ends both processes, and returns once the device has their memory back."""
        for client in (self.reference, self.entry):
            with suppress(JudgeError):  # One that was abandoned is on its way out.
                client.wait_until_gone()

    def _free_memory(self) -> None:
        gc.collect()  # The last models' parts refer to each other, and to the shared memory.
        for client in (self.reference, self.entry):
            if not client.has_ended:
                client.renew_time_limit(limits.reference_step_limit_s(self.context.job))
                client.drop_all()
                client.tidy()


def take_runners(context: RunContext) -> tuple[Connection, Connection]:
    """Gives the reference's runner and the entry's. They open the device while the referee does."""
    pool = context.pool
    opening = [pool.take_for_reference(context.job.blank.problem_hash), pool.take()]
    try:
        with closing(context.new_lock()) as lock, lock.shared():
            context.device.start()
        return opening[0].result(), opening[1].result()
    except BaseException as error:
        for runner in opening:
            pool.discard(runner)
        if isinstance(error, JudgeError | RuntimeError) and (reason := context.device.why_exclusive()):
            raise JudgeError(reason) from None
        raise
