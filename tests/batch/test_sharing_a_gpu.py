"""What may be on a GPU at once, with stand-ins for the processes."""

import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from judge.batch import lane
from judge.batch.tasks import Task
from judge.protocol.jobs import Judged, Seat
from judge.referee.pool import RunnerPool
from judge.referee.room import Room
from judge.results.result import DeviceInfo
from judge.session.examiner import Options


def test_only_the_checks_of_small_problems_run_side_by_side(monkeypatch):
    holders, company = set(), {}
    together = threading.Barrier(lane.CHECKS_AT_ONCE, timeout=60)

    class Worker:
        def __init__(self, *arguments, **options):
            self.close = lambda: holders.discard(self)
            self.warm_up = lambda: None

        def rehearsed(self, problem, entry, options, *rest):
            return options

        def examine(self, problem, entry, options):
            holders.add(self)
            company["entry", problem.id] = len(holders)
            return Judged(Mock(), is_small=problem.id.startswith("small"))

        def check(self, problem):
            holders.add(self)
            if problem.id.startswith("small"):
                together.wait()
            company["check", problem.id] = len(holders)
            return SimpleNamespace(status="passed", findings=())

    monkeypatch.setattr(lane, "Examiner", Worker)
    monkeypatch.setattr(lane, "ProblemChecker", Worker)
    gpu = lane.Lane(Mock(), Seat("cuda:0", DeviceInfo("cuda", "GPU"), "9.0"), sandbox=True, slots=16)
    small = [f"small{number}" for number in range(2 * lane.CHECKS_AT_ONCE)]
    for kind, names in [
        ("entry", [*small, "large"]),
        ("check", small),
        ("check", ["large", "new"]),
        ("entry", ["late"]),
    ]:
        answers = [gpu.submit(Task(kind, SimpleNamespace(id=name), None, Options())) for name in names]
        assert not any(answer.result().trouble for answer in answers)
    assert {company.pop(("check", name)) for name in small} == {lane.CHECKS_AT_ONCE}
    assert set(company.values()) == {1}


@pytest.mark.parametrize(("in_bulk", "free", "spares"), [(False, 100, 0), (True, 100, 8), (True, 5, 0)])
def test_a_batch_opens_runners_together_and_ends_them_for_a_large_problem(in_bulk, free, spares, tmp_path):
    device, lines = Mock(spare_runners=4, opens_slowly=True, free_memory=lambda: free), []
    pool = RunnerPool(device, Mock(), in_bulk)
    pool._open = lambda cache: (lines.append(line := Mock()), line)[1]
    pool.stock_up(tmp_path)
    pool.stock_up(tmp_path)
    reference = Mock(input_size=1, output_size=1, footprint=lambda: 2, weights=None)
    Room(Mock(device=device, pool=pool), reference, Mock()).require()
    assert pool.spares == spares
    assert sum(line.process.wait_until_gone.called for line in lines) == 8 * in_bulk - spares


@pytest.mark.parametrize(("in_bulk", "opens_slowly", "spares"), [(True, True, 1), (False, True, 0), (True, False, 0)])
def test_a_batchs_checker_opens_one_runner_ahead(in_bulk, opens_slowly, spares, tmp_path):
    pool = RunnerPool(Mock(spare_runners=4, opens_slowly=opens_slowly), Mock(), in_bulk)
    pool._open = lambda cache: Mock()
    for _ in range(3):
        pool.open_next(tmp_path)
    assert pool.spares == spares
