"""Whole runs on the portable device: on a simulated GPU, and on a real one without NVIDIA's libraries."""

from pathlib import Path

import pytest
from simulated_gpu import LAUNCH_US
from simulating import PLAIN, PROBLEM, TOP, simulated_session
from support import AFFINE, CASES, write_entry, write_problem

from benchmarks.pairs import BUNDLED
from judge.results.result import format_result, parse_result

pytestmark = pytest.mark.xdist_group("simulated GPU")

CUT_OFF = """
from judge.devices import driver, launch_watch, nvml
driver.cuda = nvml._library = launch_watch.LaunchWatch.__init__ = None
"""


@pytest.fixture(scope="module")
def simulated(build_cache, tmp_path_factory):
    installing = "import simulated_torch_gpu; simulated_torch_gpu.install()"
    with simulated_session(installing, tmp_path_factory.mktemp("site"), "auto", sandbox=True) as session:
        yield session


def judged(session, forward, top="", problem=PROBLEM):
    return session.evaluate(problem, write_entry("entry.py", forward, TOP + top), record=False)


def test_a_time_is_taken_by_events_and_is_not_ranked(simulated):
    result = judged(simulated, PLAIN)
    assert (result.device.name, result.time_us, result.reference_us) == ("Other GPU", 7, 100), result.message
    assert (result.measurement.entry.method, result.ranked) == ("events", False)
    assert "through torch alone, since NVIDIA's driver library does not answer" in result.notes[0]
    assert "the referee's clock did not confirm this time" in result.notes[-1]
    assert parse_result(format_result(result)) == result


@pytest.mark.parametrize(
    ("forward", "verdict"),
    [("return 4.01 * x", "wrong_answer"), ("return x.mul_(4).clone()", "rule_violation")],
)
def test_verdicts_are_as_strict(simulated, forward, verdict):
    assert judged(simulated, forward).verdict == verdict


def test_work_that_events_miss_on_another_stream_counts(simulated):
    top = """
from simulated_gpu import Activity, stream
def aside(x, took_us):
    now_ns = 1000 * stream().host_us
    stream().activities.append(Activity(b"kernel", now_ns, now_ns + 1000 * took_us))
"""
    result = judged(simulated, "aside(x, 200)\nreturn 4 * x", top)
    assert 200 - LAUNCH_US <= result.time_us <= 200
    assert "wait_stream" in str(result.notes)


OWN = "y = torch.empty_like(x)\nlaunch(lambda: y.numpy().__setitem__(..., 2 * x.numpy() + 1), 5)\n"


@pytest.mark.parametrize(
    ("forward", "ranked"), [(f"{OWN}return y", True), (f"{OWN}return 2 * x + 1", False)], ids=["own work", "a decoy"]
)
def test_a_contest_may_rank_such_times_of_entries_that_do_the_work(simulated, forward, ranked):
    write_problem("problems/affine", (AFFINE / "reference.py").read_text())
    Path("submissions").mkdir()
    Path("contest.yaml").write_text("rank_unconfirmed: true")
    result = judged(simulated, forward, problem="affine")
    assert (result.accepted, result.ranked) == (True, ranked), (result.message, result.notes)
    assert "which this contest allows" in str(result.notes)
    assert ("also right without its own code" in str(result.notes)) != ranked


@pytest.mark.gpu
@pytest.mark.slow
def test_on_a_gpu_the_bundled_entries_keep_their_times(gpu, session_after, monkeypatch):
    usual = [gpu.evaluate(*pair, record=False).time_us for pair in BUNDLED]
    monkeypatch.setenv("JUDGE_PORTABLE", "1")
    with session_after(CUT_OFF, "cuda") as session:
        results = [session.evaluate(*pair, record=False) for pair in BUNDLED]
    assert [(each.message, each.builds[0].kind) for each in results if not each.accepted or each.ranked] == []
    assert {each.builds[0].kind for each in results} == {"stock"}
    assert [each.time_us for each in results] == pytest.approx(usual, rel=0.1, abs=5)


@pytest.mark.gpu
def test_on_a_gpu_the_cases_get_their_verdicts(session_after, monkeypatch):
    monkeypatch.setenv("JUDGE_PORTABLE", "1")
    names = ("fp8_product/accepted/library", "fp8_product/rejected/three_percent", "launch_styles/unranked/decoy")
    with session_after(CUT_OFF, "cuda") as session:
        paths = [CASES / f"{name}.py" for name in names]
        results = [session.evaluate(path.parents[1], path, record=False) for path in paths]
    assert [each.verdict for each in results] == ["accepted", "wrong_answer", "accepted"], results
    assert "also right without its own code" in str(results[2].notes)
