"""However a run ends, nothing of it is left."""

import os
import signal
import subprocess
import sys
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import pytest
from support import AFFINE, PLAIN, ROOT, start_cli, wait_until, write_entry

import judge
from judge.devices.lock import DeviceLock
from judge.protocol.channel import Channel

DETACHING = """
import os, pathlib, time
if not os.fork():
    os.setsid()
    if not os.fork():
        pathlib.Path("detached").touch()
        time.sleep(60)
    os._exit(0)
while not os.path.exists("detached"):
    time.sleep(0.01)
"""


def marked_processes(mark):
    """The processes that this test started, known by a variable that passes into the sandbox."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if mark.encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


@pytest.fixture
def run(tmp_path):
    mark = uuid.uuid4().hex
    (tmp_path / "scratch").mkdir()

    def start(forward, *options):
        entry = write_entry("entry.py", forward, DETACHING)
        return start_cli("run", AFFINE, entry, "--device", "cpu", *options, TZ=mark, TMPDIR=str(tmp_path / "scratch"))

    return start, lambda: marked_processes(mark) + os.listdir("scratch")


@pytest.mark.parametrize("options", [[], ["--no-sandbox"]])
@pytest.mark.slow
def test_a_finished_run_takes_its_detached_children_with_it(run, options):
    start, leftovers = run
    process = start("return 2 * x + 1", *options)
    process.communicate()
    assert (process.returncode, leftovers()) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_an_interrupted_run(run, cpu, number):
    start, leftovers = run
    process = start("time.sleep(50)")
    wait_until(lambda: any(os.path.exists(f"scratch/{name}/entry/detached") for name in os.listdir("scratch")))
    assert len(leftovers()) > 5
    os.killpg(process.pid, number)
    assert "Traceback" not in process.communicate()[1]
    if number == signal.SIGKILL:
        wait_until(lambda: not leftovers(), timeout=20)
    else:
        assert (process.returncode, leftovers()) == (128 + number, [])
    assert not Path("leaderboard").exists()
    assert cpu.evaluate(AFFINE, PLAIN).accepted


def signal_all(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@pytest.mark.slow
def test_a_session_outlives_its_processes(monkeypatch):
    monkeypatch.setenv("TZ", mark := uuid.uuid4().hex)
    with judge.Session("cpu") as session:
        assert session.evaluate(AFFINE, PLAIN).accepted
        signal_all(marked_processes(mark), signal.SIGKILL)
        wait_until(lambda: not marked_processes(mark))
        assert session.evaluate(AFFINE, PLAIN).accepted

        # A dying process looks idle until the kernel has closed its sockets. These look so until the job is sent.
        signal_all(dying := marked_processes(mark), signal.SIGSTOP)
        send = Channel.send
        with monkeypatch.context() as patch:

            def send_and_kill(*arguments):
                patch.undo()
                send(*arguments)
                signal_all(dying, signal.SIGKILL)

            patch.setattr(Channel, "send", send_and_kill)
            assert session.evaluate(AFFINE, PLAIN).accepted
    assert not marked_processes(mark)


def test_timing_waits_for_shared_work_and_a_build_frees_the_lock(monkeypatch, tmp_path):
    monkeypatch.setattr("judge.devices.lock._FOLDER", str(tmp_path))
    waiting, timing = threading.Event(), threading.Event()
    worker, other, timer = (DeviceLock("test", waiting.set) for _ in range(3))

    def take_turn():
        with timer.exclusive():
            timing.set()

    with worker.shared():
        with other.shared():
            assert not waiting.is_set()
        threading.Thread(target=take_turn, daemon=True).start()
        assert waiting.wait(30)
        assert not timing.is_set()
        with worker.released():
            assert timing.wait(30)


def test_work_that_gives_way_takes_no_step_while_a_run_is_timed(monkeypatch, tmp_path):
    monkeypatch.setattr("judge.devices.lock._FOLDER", str(tmp_path))
    check, run = (DeviceLock("test", lambda: None) for _ in range(2))
    check.gives_way, steps, started, done = True, [], threading.Event(), threading.Event()

    def work():
        with check.shared():
            while not done.is_set():
                with check.shared():
                    steps.append("check")
                    started.set()

    (worker := threading.Thread(target=work, daemon=True)).start()
    assert started.wait(30)
    with run.timing():
        for _ in range(5):
            with run.exclusive():
                steps.append("run")
    done.set()
    worker.join()
    assert steps[steps.index("run") :][:5] == ["run"] * 5


@pytest.mark.skipif(os.nice(0) > 0, reason="the tests have a low priority already")
@pytest.mark.parametrize(("nice", "policy"), [(0, os.SCHED_OTHER), (15, os.SCHED_IDLE)])
def test_builds_give_way_to_an_owner_whose_own_priority_is_low(nice, policy):
    program = f"""
import os, pathlib
from judge.sandbox.launch import ForkServer
os.nice({nice})
(server := ForkServer([], pathlib.Path.cwd(), False)).give_way()
print(os.getpriority(os.PRIO_PROCESS, server._process.pid), os.sched_getscheduler(server._process.pid))
server._process.kill()
"""
    said = subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert said.split() == [b"19", b"%d" % policy]
