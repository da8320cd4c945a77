"""The order of turns on a device, and who builds ahead."""

import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from judge.problems.problem import text_problem
from judge.problems.sources import text_sources
from judge.protocol.jobs import Prebuilt
from judge.scheduling.examiner import Examiner, Options
from judge.scheduling.queue import DeviceQueue

ENTRY = text_sources("# load_inline\n", "entry.py")


@pytest.mark.parametrize(
    ("in_bulk", "sandbox", "order", "builds"),
    [(False, True, "bab", 3), (False, False, "bab", 0), (True, True, "abb", 4), (True, False, "abb", 4)],
)
def test_the_order_of_turns_and_who_builds_ahead(in_bulk, sandbox, order, builds):
    prebuild, served = Mock(return_value=Prebuilt()), []
    examiner = Examiner("cpu", sandbox)
    job = examiner.job(text_problem(""), ENTRY, Options(author="a"))
    examiner.job = lambda *arguments: job
    queue, options = DeviceQueue(examiner, prebuild), Options(in_bulk=in_bulk)

    def take_a_turn(name):
        with queue.turn(Mock(id=name), ENTRY, options):
            served.append(name)

    with ThreadPoolExecutor(3) as threads, queue.turn(Mock(id="a"), ENTRY, options):
        for count, name in enumerate("bab", 1):
            turn = threads.submit(take_a_turn, name)
            while len(queue.waiting) < count and not turn.done():
                time.sleep(0.01)
    assert ("".join(served), prebuild.call_count) == (order, builds)


def test_work_that_can_wait_follows_its_own_problem_and_else_goes_last():
    queue, served = DeviceQueue(Mock(sandbox=False), Mock()), []
    nothing_to_build, options = text_sources("", "entry.py"), Options(in_bulk=True)

    def take_a_turn(name):
        with queue.turn(Mock(id=name[0]), nothing_to_build, options, can_wait="check" in name):
            served.append(name)

    names = ["c check", "a check", "b check", "b entry", "a entry", "d entry"]
    with ThreadPoolExecutor(len(names)) as threads, queue.turn(Mock(id="a"), nothing_to_build, options):
        for count, name in enumerate(names, 1):
            turn = threads.submit(take_a_turn, name)
            while len(queue.waiting) < count and not turn.done():
                time.sleep(0.01)
    assert served == ["a entry", "a check", "b entry", "b check", "d entry", "c check"]


def test_a_caller_that_is_interrupted_while_it_waits_leaves_the_queue():
    queue, work = DeviceQueue(Mock(sandbox=False), Mock()), (Mock(), ENTRY, Options())
    queue._may_start = Mock(side_effect=KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt), queue.turn(*work):
        pass
    assert queue.waiting == []
