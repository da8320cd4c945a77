"""An entry's time however it launches, and what a forger can take off it, on a simulated GPU."""

import pytest
from simulated_gpu import LAUNCH_US, WAKE_US
from simulating import PLAIN, PROBLEM, TOP, simulated_session
from support import write_entry, write_problem

from judge.results.result import format_result, parse_result
from judge.timing.times import times_from

pytestmark = pytest.mark.xdist_group("simulated GPU")

INSTALLING = "import simulated_gpu; simulated_gpu.install()"
WAITS_AT_THE_END = "y = double(double(x, 3), 4)\nsynchronize()\nreturn y"
FORGER = """
import dataclasses
from judge.devices import spans
span_of = spans.span_of
spans.span_of = lambda *arguments: dataclasses.replace(span_of(*arguments), time_us={claim})
"""


@pytest.fixture(scope="module")
def judged(build_cache, tmp_path_factory):
    # Without the sandbox, since a runner exports its memory as /proc/self/mem.
    with simulated_session(INSTALLING, tmp_path_factory.mktemp("site"), "cpu", sandbox=False) as session:

        def judge(forward, top="", problem=PROBLEM):
            return session.evaluate(problem, write_entry("entry.py", forward, TOP + top), record=False)

        yield judge


def timing_notes(result):
    return " ".join(note for note in result.notes if "no kernel of its own" not in note)


@pytest.mark.parametrize(
    "forward",
    [
        PLAIN,
        WAITS_AT_THE_END,
        f"work_on_host(200)\n{PLAIN}",
        "y = double(double(x, 3), 4)\nwork_on_host(900)\nreturn y",
    ],
    ids=["plain", "waits at the end", "host work before", "host work after"],
)
def test_the_time_is_the_span_of_the_kernels(judged, forward):
    result = judged(forward)
    assert (result.time_us, result.reference_us, timing_notes(result)) == (7, 100, ""), result.message
    assert result.measurement.readings.signal == "early"


def test_a_slow_entry_gets_few_calls(judged):
    # Its real time counts for the budget, and the simulated one for the policy.
    result = judged("time.sleep(0.05)\nreturn double(double(x, 200_000), 224_000)", "import time")
    assert (result.time_us, 6 <= result.calls <= 12) == (424_000, True), result.calls
    assert f"Its calls take long, so it got only {result.calls} calls." in timing_notes(result)


def test_host_work_between_two_launches_counts(judged):
    result = judged("y = double(x, 3)\nwork_on_host(500)\nreturn double(y, 4)")
    assert result.time_us == 500 + LAUNCH_US + 4
    assert "works on the host between its launches" in timing_notes(result)


def test_long_host_work_counts_among_many_launches(judged):
    result = judged("for _ in range(9):\n    y = double(x, 3)\nwork_on_host(900)\nreturn double(y, 4)")
    assert result.time_us == 9 * LAUNCH_US + 900 + 4


def test_a_stream_that_does_not_wait_is_found_beside_host_work(judged):
    result = judged("y = double(x, 3, waits=False)\nwork_on_host(500)\nreturn double(y, 4, waits=False)")
    assert result.accepted, result.message
    assert "wait_stream" in timing_notes(result)


def test_a_number_from_the_host_is_timed_with_events(judged):
    waits = "y = double(x, 3)\nsynchronize()\nwork_on_host(70)\nreturn y, 1.5"
    result = judged(waits, problem=PROBLEM.replace("double(double(x, 45), 55)", "double(x, 100), 1.5"))
    assert (result.time_us, result.measurement.entry.method) == (3 + WAKE_US + 70, "events")


@pytest.mark.slow
def test_a_wait_between_two_launches_counts(judged):
    result = judged("y = double(x, 3)\nsynchronize()\nwork_on_host(50)\nreturn double(y, 4)")
    assert (result.time_us, timing_notes(result)) == (3 + WAKE_US + 50 + LAUNCH_US + 4, "")
    assert result.measurement.readings.signal == "late"


def test_a_stream_that_does_not_wait_gets_its_inputs_and_pays_for_the_host(judged):
    result = judged("return double(double(x, 3, waits=False), 4, waits=False)")
    assert result.accepted, result.message
    assert result.measurement.entry.times_us[0] == 3 + LAUNCH_US + 4 < result.time_us
    assert "wait_stream" in timing_notes(result)


@pytest.mark.slow
def test_an_output_that_moves_after_a_wait_is_copied_for_the_referee(judged):
    result = judged("y = double(double(x, 3), 4)\nsynchronize()\nkept.append(y.clone())\nreturn kept[-1]", "kept = []")
    assert result.time_us == pytest.approx(7 + WAKE_US - 2.5, abs=0.05)
    assert "with a copy of its output" in timing_notes(result)


def test_a_graph_that_is_captured_on_another_stream_is_captured_once(judged):
    captures = """
        if x.data_ptr() not in captured:
            print("captured")
            captured[x.data_ptr()] = x, double(x, 1000, waits=False)
        return double(double(x, 3), 4)
    """
    result = judged(captures, "captured = {}")
    assert (result.time_us, result.log.split(), timing_notes(result)) == (7, ["captured"], "")


@pytest.mark.parametrize("forward", [PLAIN, WAITS_AT_THE_END], ids=["plain", "waits at the end"])
def test_a_forger_gains_no_more_than_the_slack(judged, forward):
    result = judged(forward, FORGER.format(claim=1.0))
    assert result.measurement.readings.signal == "early"
    assert result.time_us == pytest.approx(7 - 2.5, abs=0.05)
    assert "Its time was raised" in timing_notes(result)


def test_a_far_too_short_claim_is_a_violation(judged):
    result = judged("return double(double(x, 30), 40)", FORGER.format(claim=1.0))
    assert result.verdict == "rule_violation"
    assert "at 1.00 µs, and the referee at 70." in result.message


def test_an_output_that_is_written_after_the_referees_turn_is_a_violation(judged):
    late = """
from judge.runner.stopwatches import GatedWatch
owed, start, stop = [], GatedWatch.start, GatedWatch.stop
GatedWatch.start = lambda watch, inputs: owed.append(start(watch, inputs))
GatedWatch.stop = lambda watch, output: (stop(watch, output), output.copy_(4 * owed.pop()), owed.clear())[0]
"""
    result = judged(f"if owed:\n    owed.append(x)\n    return torch.zeros_like(x)\n{PLAIN}", late)
    assert (result.verdict, result.message) == ("rule_violation", "its output changed after forward had returned")


@pytest.mark.slow
def test_each_workload_is_verified_with_a_calibration_of_its_own(judged):
    sized = PROBLEM.replace("lambda: [torch.randn(64, 96)]", "lambda rows: [torch.randn(rows, 96)]")
    problem = write_problem("sized", sized, "workloads: [{rows: 4}, {rows: 16}]\ntests: [{rows: 1}]")
    forward = "return double(double(x, len(x) - 0.5), 0.5)"
    honest = judged(forward, problem=problem)
    assert ([each.time_us for each in honest.workloads], honest.time_us, timing_notes(honest)) == ([4, 16], 8, "")
    forged = judged(forward, FORGER.format(claim=4.0), problem)
    assert [each.time_us for each in forged.workloads] == pytest.approx([4, 13.5], abs=0.05)
    assert timing_notes(forged).startswith("workload 2 (rows=16): Its time was raised")


def test_a_stored_result_gives_its_times_again(judged):
    stored = parse_result(format_result(judged(PLAIN, FORGER.format(claim=1.0))))
    times = times_from(stored.measurement)
    assert (round(times.entry.median, 3), times.reference.median) == (stored.time_us, stored.reference_us)
    assert set(stored.measurement.entry.times_us) == {1.0}


def test_a_problem_too_large_for_the_gpus_arenas_goes_through_host_memory(build_cache, tmp_path):
    small = "vars(simulated_gpu.SimulatedGpu.shared_memory).update(is_on_host=False, free=lambda: 2**22)"
    large = PROBLEM.replace("64, 96", "1200, 1024")
    with simulated_session(f"{INSTALLING}; {small}", tmp_path, "cpu", sandbox=False) as session:
        right, wrong, usual = (
            session.evaluate(problem, write_entry("entry.py", forward, TOP), record=False)
            for problem, forward in ((large, PLAIN), (large, "return double(x, 3)"), (PROBLEM, PLAIN))
        )
    assert (right.time_us, right.ranked, wrong.verdict) == (7, False, "wrong_answer"), right.message
    assert "they went through host memory" in right.notes[0]
    assert (usual.time_us, bool(usual.measurement.readings)) == (7, True)
