"""`judge run PROBLEM A B ...`, and the session's and the comparison's part in it."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from support import AFFINE, PLAIN, cli, start_cli, write_entry

import judge
from judge.cli.comparison_report import print_comparison
from judge.problems.contest_settings import ContestSettings
from judge.results.measurement import Measurement, Method, Samples
from judge.results.result import DeviceInfo, Verdict, WorkloadResult, parse_result
from judge.results.standings import standings
from judge.session.comparison import Difference, compare_times

STORED = parse_result((Path(__file__).parents[1] / "formats/result-1.json").read_bytes())
GPU = DeviceInfo("cuda", "H100")
TIMES = ("time_us", "time_interval_us", "reference_us", "reference_interval_us", "speedup")
PRINTS_ITS_FIRST_INPUT = """
if not hasattr(self, "seen"):
    self.seen = print(x.sum().item())
return 2 * x + 1
"""


def timed(time, high=None, workloads=()):
    each = [WorkloadResult({"rows": 2**n}, own, 9.0, 1.0, (own, own), (9.0, 9.0)) for n, own in enumerate(workloads)]
    figures = dict(zip(TIMES, (time, (time, high or time), 9.0, (9.0, 9.0), 1.0), strict=True))
    return replace(STORED, verdict=Verdict.ACCEPTED, device=GPU, floor=None, workloads=tuple(each), **figures)


def untimed(verdict, kind="cuda"):
    return replace(timed(1), verdict=verdict, ranked=False, device=DeviceInfo(kind, ""), **dict.fromkeys(TIMES))


def printed(capsys, *results, names=("a.cu", "b.cu", "c.cu", "d.cu")):
    print_comparison(compare_times(results), results, names[: len(results)])
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(
    ("one", "other", "beyond"),
    [
        (timed(100), timed(102), False),
        (timed(100), timed(103), True),
        (timed(96, high=106), timed(100), False),
        (timed(100), timed(109, high=119), True),
    ],
)
def test_a_difference_is_beyond_the_noise_where_the_standings_would_not_tie(one, other, beyond):
    (difference,) = compare_times([other, one]).differences
    assert difference == Difference(1, 0, round(other.time_us / one.time_us, 4), beyond)
    entered = [
        replace(each, author=name, ranked=True, copy_of=None) for name, each in zip("ab", (one, other), strict=True)
    ]
    (field,) = standings([], entered, ContestSettings())
    assert sorted(row.rank for row in field.rows) == [1, 1 + beyond]


def test_the_fastest_is_set_against_each_of_the_others(capsys):
    assert printed(capsys, timed(30), untimed(Verdict.WRONG_ANSWER), timed(20), timed(20.2))[1:] == [
        "#1 a.cu 30.00 µs",
        "#2 b.cu rejected: wrong_answer",
        "#3 c.cu 20.00 µs",
        "#4 d.cu 20.20 µs",
        "",
        "c.cu and d.cu tie. Their times differ by 1.0%, which is within the noise.",
        "c.cu is 1.50x as fast as a.cu. That is beyond the noise.",
    ]


def test_each_workload_is_compared_too(capsys):
    lines = printed(capsys, timed(20, workloads=(10, 20, 40)), timed(25, workloads=(40, 20.1, 20)))
    assert lines[4:] == [
        "workload rows #1 #2 fastest",
        "1 1 10.00 µs 40.00 µs #1, by 4.00x",
        "2 2 20.00 µs 20.10 µs #1 and #2 tie",
        "3 4 40.00 µs 20.00 µs #2, by 2.00x",
        "",
        "Overall, a.cu is 1.25x as fast as b.cu. That is beyond the noise.",
    ]


def test_without_two_times_nothing_is_called_faster(capsys):
    emulated = untimed(Verdict.ACCEPTED, "emulated")
    assert printed(capsys, emulated, timed(5), untimed(Verdict.JUDGE_ERROR))[1:] == [
        "#1 a.cu accepted, but not timed: it was emulated",
        "#2 b.cu 5.00 µs",
        "#3 c.cu not judged: judge_error",
        "",
        "No times are compared, since only one entry was timed.",
    ]
    assert printed(capsys, emulated, emulated)[-1] == "No times are compared, since no entry was timed."


def test_a_disturbed_timing_is_warned_of(capsys):
    samples = Samples(Method.SPAN, (5.0,))
    calm = replace(timed(5), measurement=Measurement(entry=samples, reference=samples))
    busy = replace(calm.measurement, disturbances=("The GPU was busy.",))
    in_workload = timed(9, workloads=[9])
    in_workload = replace(in_workload, workloads=(replace(in_workload.workloads[0], measurement=busy),))
    assert not compare_times([calm, calm]).disturbed
    assert compare_times([in_workload, timed(5, workloads=[5])]).disturbed
    assert "the timing was disturbed" in printed(capsys, calm, replace(calm, measurement=busy))[-1]


def test_one_file_given_twice_is_told_apart(capsys):
    assert printed(capsys, timed(5), timed(5), names=["a.cu"] * 2)[-1].startswith("a.cu (#1) and a.cu (#2) tie.")


def test_entries_get_the_same_inputs_and_no_rank(cpu):
    entry = write_entry("entry.py", PRINTS_ITS_FIRST_INPUT)
    first, second = cpu.evaluate_all(AFFINE, [entry, entry], timing="quick")
    assert (first.seed, float(first.log)) == (second.seed, float(second.log))
    for result in (first, second):
        assert (result.accepted, result.ranked) == (True, False)
        assert "shared its inputs" in str(result.notes)
        assert "known beforehand" not in str(result.notes)
    assert len(Path("leaderboard/leaderboard.csv").read_text().splitlines()) == 3


def test_each_failure_gets_its_own_file_and_a_replay_serves_all(cpu):
    wrong = write_entry("wrong.py", "return x")
    first, second = cpu.evaluate_all(AFFINE, [wrong, wrong], record=False, save_failure="kept.pt")
    assert sorted(path.name for path in Path().glob("*.pt")) == ["kept-1.pt", "kept-2.pt"]
    assert second.notes[-1].endswith("kept-2.pt")
    assert torch.load("kept-2.pt")["seed"] == first.seed
    assert cpu.evaluate(AFFINE, wrong, record=False).seed != first.seed
    for given in ({"replay": "kept-1.pt"}, {"seed": first.seed}):
        again, right = cpu.evaluate_all(AFFINE, [wrong, PLAIN], record=False, timing="quick", **given)
        assert (again.message.splitlines()[1], right.seed) == (first.message.splitlines()[1], first.seed)
        assert "Not ranked: the seed was known beforehand." in right.notes


@pytest.mark.parametrize(
    ("entries", "keywords", "cause"),
    [
        ([PLAIN, PLAIN], {"publish": True}, "one entry at a time"),
        ([PLAIN, "nowhere.py"], {}, "no file nowhere.py"),
        ([], {}, "one or more entries"),
        ("entry.py", {}, "a list"),
    ],
)
def test_wrong_usage_is_refused_before_any_entry_runs(cpu, entries, keywords, cause):
    with pytest.raises(judge.UsageError, match=cause):
        cpu.evaluate_all(AFFINE, entries, **keywords)
    assert not Path("leaderboard").exists()


def test_save_failure_does_not_take_an_entry_for_its_file():
    done = cli("run", AFFINE, "--save-failure", write_entry("a.py"), write_entry("b.py", "return x"))
    assert (done.returncode, "would overwrite a.py" in done.stderr) == (2, True)


@pytest.mark.slow
def test_the_command_reports_each_entry_and_then_compares():
    slow = write_entry("slow.py", "time.sleep(0.01)\nreturn 2 * x + 1", "import time")
    entries = slow, write_entry("wrong.py", "return x"), write_entry("fast.py")
    done = cli("run", AFFINE, *entries, "--device", "cpu", "--timing", "quick")
    assert done.returncode == 1
    assert [line[0] for line in done.stdout.splitlines() if line[:1].strip()] == ["✓", "✗", "✓", "="]
    assert f"replay: judge run {AFFINE} wrong.py --device cpu --seed" in done.stdout
    assert "fast.py is " in done.stdout
    assert "as fast as slow.py. That is beyond the noise." in done.stdout
    assert "wrong.py: Checking" in done.stderr


@pytest.mark.slow
def test_watch_compares_again_under_a_new_seed_when_any_entry_is_saved():
    entries = write_entry("a.py"), write_entry("b.py", "return x")
    watching = start_cli("run", AFFINE, *entries, "--device", "cpu", "--timing", "quick", "--watch", "--json")
    try:
        before = json.loads(watching.stdout.readline())
        write_entry("b.py", "time.sleep(0.01)\nreturn 2 * x + 1", "import time")
        after = json.loads(watching.stdout.readline())
    finally:
        watching.send_signal(signal.SIGINT)
    assert "Traceback" not in watching.communicate()[1]
    assert [result["verdict"] for result in before["results"]] == ["accepted", "wrong_answer"]
    assert (before["order"], before["differences"], after["order"], after["workloads"]) == ([0], [], [0, 1], [])
    assert after["differences"][0].keys() == {"faster", "slower", "ratio", "beyond_noise"}
    assert after["results"][0]["seed"] == after["results"][1]["seed"] != before["results"][0]["seed"]
