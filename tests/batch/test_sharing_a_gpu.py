"""What may be on a GPU at once, with stand-ins for the processes."""

import threading
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from judge.batch import checkers, device_worker
from judge.batch.tasks import Task
from judge.evaluation.memory import MemoryBudget
from judge.problems.sources import text_entry
from judge.protocol.jobs import DeviceDescription, Judged
from judge.results.result import DeviceInfo
from judge.scheduling.examiner import Options
from judge.workers.pool import RunnerPool


@pytest.fixture
def gpu(monkeypatch):
    """A problem's name begins with the number of its checks that fit. `seen` has who was on the GPU with each task."""
    holders, warm, seen = set(), set(), {}

    class Worker:
        def __init__(self, *arguments, **options):
            self.close = lambda: (holders.discard(self), warm.discard(self))
            self.warm_up = lambda: warm.add(self)

        def examine(self, problem, entry, options):
            holders.add(self)
            seen["entry", problem.id] = len(holders)
            return Judged(Mock(), checks_that_fit=int(problem.id[0]))

        def check(self, problem):
            holders.add(self)
            found.during_a_check(problem.id)
            seen["check", problem.id] = len(holders)
            return SimpleNamespace(status="passed", findings=())

    def submit(kind, names):
        entry, options = text_entry("pass"), Options(in_bulk=True)
        return [found.worker.submit(Task(kind, SimpleNamespace(id=name), entry, options)) for name in names]

    monkeypatch.setattr(device_worker, "Examiner", Worker)
    monkeypatch.setattr(checkers, "ProblemChecker", Worker)
    found = SimpleNamespace(seen=seen, warm=warm, submit=submit, during_a_check=lambda name: None)
    found.worker = device_worker.DeviceWorker(
        Mock(), DeviceDescription("cuda:0", DeviceInfo("cuda", "GPU"), "9.0"), sandbox=True, slots=16
    )
    return found


def finish(answers):
    assert not any(answer.result(timeout=60).internal_error for answer in answers)


def test_as_many_checks_run_side_by_side_as_fit(gpu):
    small, medium = ([f"{fit} {letter}" for letter in "abcdefgh"] for fit in (9, 2))
    finish(gpu.submit("entry", [*small, *medium, "1 large"]))
    for names, at_once in [(small, device_worker.CHECKS_AT_ONCE), (medium, 2), (["1 large", "9 never judged"], 1)]:
        together = threading.Barrier(at_once, timeout=60)
        gpu.during_a_check = lambda name, together=together: together.wait()
        finish(gpu.submit("check", names))
        assert {gpu.seen.pop(("check", name)) for name in names} == {at_once}
    finish(gpu.submit("entry", ["9 late"]))
    assert set(gpu.seen.values()) == {1}


def test_large_checks_go_first_while_the_other_checkers_start(gpu):
    waiting, begun, go_on, warm = ["9 a", "9 b", "1 c", "9 d", "1 e"], threading.Event(), threading.Event(), {}

    def during_a_check(name):
        warm[name] = len(gpu.warm)
        begun.set()
        go_on.wait(60)

    finish(gpu.submit("entry", waiting))
    gpu.during_a_check = during_a_check
    answers = gpu.submit("check", ["1 first"])
    begun.wait(60)
    answers += gpu.submit("check", waiting)
    while len(gpu.worker._queue.waiting) < len(waiting):
        time.sleep(0.01)
    go_on.set()
    finish(answers)
    assert next(iter(warm.items())) == ("1 first", 0)
    assert dict(list(warm.items())[1:3]) == dict.fromkeys(["1 c", "1 e"], device_worker.CHECKS_AT_ONCE - 1)


@pytest.mark.parametrize(("in_bulk", "free", "spares"), [(False, 100, 0), (True, 100, 8), (True, 5, 0)])
def test_a_batch_opens_runners_together_and_ends_them_for_a_large_problem(in_bulk, free, spares):
    device, lines = Mock(spare_runners=4, opens_slowly=True, free_memory=lambda: free), []
    pool = RunnerPool(device, Mock())
    pool.in_bulk = in_bulk
    pool._open = lambda: (lines.append(line := Mock()), line)[1]
    pool.stock_up()
    pool.stock_up()
    reference = Mock(input_size=1, output_size=1, footprint=lambda: 2, weights=None)
    MemoryBudget(Mock(device=device, pool=pool), reference, Mock()).require()
    assert pool.spares == spares
    assert sum(line.process.wait_until_gone.called for line in lines) == 8 * in_bulk - spares


@pytest.mark.parametrize(("in_bulk", "opens_slowly", "spares"), [(True, True, 1), (False, True, 0), (True, False, 0)])
def test_a_batchs_checker_opens_one_runner_ahead(in_bulk, opens_slowly, spares):
    pool = RunnerPool(Mock(spare_runners=4, opens_slowly=opens_slowly), Mock())
    pool.in_bulk = in_bulk
    pool._open = lambda: Mock()
    for _ in range(3):
        pool.open_next()
    assert pool.spares == spares
