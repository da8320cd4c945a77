"""How many runners a batch opens, and what they hold between two tasks."""

from contextlib import closing
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from support import run_in_every_process

from judge.batch.device_worker import LocalWorkerPool
from judge.batch.tasks import Task
from judge.evaluation.memory import MemoryBudget
from judge.evaluation.reference import Reference
from judge.evaluation.reference_reuse import release_reference
from judge.problems.problem import text_problem
from judge.problems.sources import text_entry
from judge.protocol.messages import Unloaded
from judge.scheduling.examiner import Options
from judge.workers.pool import RunnerPool

PROBLEM = """
import torch
class Model(torch.nn.Linear):
    def forward(self, x, y):
        {guard}
        return super().forward(x * y)
get_inputs, get_init_inputs = lambda: [x := torch.randn({rows}, 96), -x], lambda: [96, 8]
"""
NOTING_EACH_REFERENCE = """
import torch
from judge.devices.cpu import Cpu
from judge.evaluation.reference import Reference
from judge.runner.main import Runner
def load(self, dropout_off, load=Reference.load):
    with open({path!r}, "a") as file:
        print(self.client.scratch, file=file)
    load(self, dropout_off)
def load_in_the_runner(self, load=Runner._load_reference):
    assert not torch.cuda.is_initialized() or torch.cuda.max_memory_allocated() < 2**30
    return load(self)
Reference.load, Runner._load_reference = load, load_in_the_runner
Cpu.opens_slowly = True  # As on a GPU, a runner is then unloaded and kept.
"""


@pytest.fixture
def references(tmp_path, monkeypatch):
    """Counts the processes in which a reference has been loaded. One that still holds much GPU memory fails."""
    path = tmp_path / "references"
    run_in_every_process(NOTING_EACH_REFERENCE.format(path=str(path)), tmp_path / "site", monkeypatch)
    return lambda: len(set(Path(path).read_text().splitlines()))


def answer(pool, kind, problem):
    options = Options(in_bulk=True, timing="quick")
    found = pool.device_workers[0].run(Task(kind, text_problem(problem), text_entry("ModelNew = Model"), options))
    assert not (found.problem_error or found.internal_error)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(("guard", "processes"), [("pass", 1), ("assert x.equal(-y)", 3)])
def test_a_check_uses_the_entrys_reference_until_something_fails_there(references, guard, processes):
    problem = PROBLEM.format(guard=guard, rows=64)
    with closing(LocalWorkerPool("cpu", sandbox=True, slots=1)) as pool:
        assert answer(pool, "entry", problem).result.accepted
        assert answer(pool, "check", problem).trivial_answers == ()
    assert references() == processes


@pytest.mark.gpu
def test_a_large_reference_keeps_its_process_and_gives_its_memory_back(references):
    problem = PROBLEM.format(guard="pass", rows=2**22)
    with closing(LocalWorkerPool("cuda:0", sandbox=True, slots=1)) as pool:
        assert answer(pool, "check", problem).trivial_answers == ()
        assert answer(pool, "entry", problem).result.accepted
        assert answer(pool, "check", problem.replace("x * y", "0 * x")).trivial_answers
    assert references() == 2


@pytest.mark.parametrize(("held", "is_kept"), [(1, True), (101, False)])
def test_a_reference_that_holds_memory_after_unloading_is_ended(held, is_kept):
    context = Mock(device=Mock(batch_bytes=100), job=Mock(time_limit_s=9), is_emulated=False, is_short_of_memory=False)
    arena = Mock(segments={}, total_size=lambda: 1000)
    client = Mock(arena=arena, builds=Mock(made=[]), request=lambda *_: Unloaded(held))
    with patch("judge.evaluation.reference.timer_for"):
        release_reference(Reference(context, client, 0, {}), reuse=True)
    assert (context.pool.keep.called, context.pool.close.called) == (is_kept, not is_kept)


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
