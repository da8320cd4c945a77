"""Nothing of a problem's hidden tests reaches an entrant."""

import json
from pathlib import Path

import pytest
from support import AFFINE, DEVICES, cli, write_entry, write_problem

import judge
from judge.contest.rejudging import Rejudging
from judge.problems.contest import Contest
from judge.problems.sources import read_entry

SECRET = "7351"
HIDDEN = f"""
def get_test_inputs():
    yield [torch.randn(3, 2)]
    yield [torch.full(({SECRET},), {SECRET}.0)]
"""


@pytest.fixture
def problem():
    folder = write_problem("problems/secret", (AFFINE / "reference.py").read_text())
    (folder / "hidden_tests.py").write_text(HIDDEN)
    Path("submissions").mkdir()
    return folder


def all_that_is_told(session, problem, forward, top=""):
    heard, entry = [], write_entry("submissions/entry.py", forward, top)
    result = session.evaluate(problem, entry, progress=heard.append, save_failure="failure.pt")
    assert not Path("failure.pt").exists()
    # Hashes and times are left out, since they may hold any digits.
    words = [result.message, result.log, *result.notes, *heard, *(build.name for build in result.builds)]
    return result, json.dumps(words)


@pytest.mark.parametrize("device", DEVICES)
def test_an_entry_that_prints_its_inputs_tells_nothing(sessions, device, problem):
    prints = "seen.append((x.shape, x.max().round().item()))\nprint(set(seen))\nreturn 2 * x + 1"
    result, told = all_that_is_told(sessions[device], problem, prints, "seen = []")
    assert result.accepted, result.message
    assert ("[64, 96]" in told, "hidden tests too" in told, SECRET in told) == (True, True, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("forward", "verdict"),
    [
        ("return 2 * x + (x.dim() == 2)", "wrong_answer"),
        ("return (2 * x + 1)[:999]", "wrong_answer"),
        ("assert x.dim() == 2, x.shape\nreturn 2 * x + 1", "runtime_error"),
        ("x.dim() == 2 or os._exit(len(x) % 100)\nreturn 2 * x + 1", "runtime_error"),
    ],
    ids=["values", "shape", "exception", "exit status"],
)
def test_a_failure_says_only_that_it_was_a_hidden_test(cpu, problem, forward, verdict):
    result, told = all_that_is_told(cpu, problem, forward, "import os")
    assert (result.verdict, result.message) == (verdict, "it fails one of the problem's hidden tests")
    assert (result.time_us, result.ranked, SECRET in told) == (None, False, False)


@pytest.mark.slow
def test_the_name_of_a_build_tells_nothing(cpu, problem):
    builds = "x.dim() == 2 or load_inline(f'shape_{len(x)}', 'void f() {}', functions='f')\nreturn 2 * x + 1"
    result, told = all_that_is_told(cpu, problem, builds, "from torch.utils.cpp_extension import load_inline")
    assert (result.verdict, SECRET in told) == ("accepted", False)


@pytest.mark.slow
def test_their_values_do_not_follow_the_runs_seed(cpu, problem):
    # The reference's process is not confined here, so that the test can hear from it.
    record = f"    print(torch.initial_seed(), file=open({str(Path('seeds').absolute())!r}, 'a'))\n"
    (problem / "hidden_tests.py").write_text(HIDDEN + record)
    with judge.Session("cpu", sandbox=False) as session:
        for _ in range(2):
            assert session.evaluate(problem, write_entry("entry.py"), seed=1, timing="quick", record=False).accepted
    assert len(set(Path("seeds").read_text().split())) == 2


@pytest.mark.parametrize(
    "broken", [f"def get_test_inputs():\n    yield [{SECRET} / 0]", f"size = {SECRET} +", "size = 1"]
)
@pytest.mark.slow
def test_broken_hidden_tests_are_shown_only_by_the_check_of_the_problem(cpu, problem, broken):
    (problem / "hidden_tests.py").write_text(broken)
    with pytest.raises(judge.ProblemError, match="judge problem check") as raised:
        cpu.evaluate(problem, write_entry("entry.py"), record=False)
    assert (SECRET in str(raised.value), raised.value.__cause__) == (False, None)


@pytest.mark.slow
def test_the_check_of_the_problem_says_what_is_wrong_with_them(problem):
    (problem / "hidden_tests.py").write_text(f"def get_test_inputs():\n    yield [{SECRET} / 0]")
    assert "hidden_tests.py:2" in cli("problem", "check", problem, "--device", "cpu").stdout


@pytest.mark.slow
def test_no_command_shows_their_source(cpu, problem):
    with (problem / "reference.py").open("a") as reference:
        reference.write('\nNAMED = "hidden_tests.py"\nif not NAMED:\n    import hidden_tests\n')
    cpu.evaluate(problem, write_entry("submissions/entry.py"), publish=True, allow_unconfined=True)
    printed = [
        cli("problem", command, "secret", *flag).stdout for command in ("show", "prompt") for flag in ([], ["--json"])
    ]
    assert cli("site", "--out", "site").returncode == 0
    written = [path.read_text() for folder in ("site", "leaderboard") for path in Path(folder).rglob("*.*")]
    assert all(printed)
    assert [text for text in printed + written if "torch.full" in text or f"{SECRET},)" in text] == []


def test_an_entry_beside_them_cannot_take_them_along(problem):
    assert list(read_entry(write_entry(problem / "entry.py", top="import hidden_tests")).files) == ["entry.py"]


def test_an_organiser_can_keep_them_outside_the_contest(problem, monkeypatch):
    beside = Contest.find().problem("secret")
    Path("private/secret").mkdir(parents=True)
    (problem / "hidden_tests.py").rename("private/secret/hidden_tests.py")
    without = Contest.find().problem("secret")
    monkeypatch.setenv("JUDGE_HIDDEN_TESTS", "private")
    outside = Contest.find().problem("secret")
    assert (without.hidden_tests, outside.hidden_tests.files) == (None, beside.hidden_tests.files)
    assert without.digest() == outside.digest()
    assert without.rules_digest() != outside.rules_digest() == beside.rules_digest()
    monkeypatch.setenv("JUDGE_HIDDEN_TESTS", "privat")
    with pytest.raises(judge.UsageError, match="names privat, which is not a folder"):
        Contest.find().problem("secret")


@pytest.fixture
def private(problem, monkeypatch):
    folder = Path("private").absolute()
    (folder / "season/secret").mkdir(parents=True)
    (problem / "hidden_tests.py").rename(folder / "season/secret/hidden_tests.py")
    Path("problems/season").mkdir()
    problem.rename("problems/season/secret")
    monkeypatch.setenv("JUDGE_HIDDEN_TESTS", str(folder))
    return folder


def test_they_are_found_from_outside_the_contest(private, monkeypatch, tmp_path_factory):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert Contest.find().problem(private.parent / "problems/season/secret").hidden_tests


@pytest.mark.slow
def test_nothing_is_published_where_they_are_missing(cpu, private, monkeypatch):
    def published():
        entry = write_entry("submissions/entry.py", "return 2 * x + (x.dim() == 2)")
        return cpu.evaluate("season/secret", entry, publish=True, allow_unconfined=True)

    assert published().verdict == "wrong_answer"
    monkeypatch.delenv("JUDGE_HIDDEN_TESTS")
    again = published()
    assert (again.verdict, "Name their folder in JUDGE_HIDDEN_TESTS" in again.message) == ("judge_error", True)
    (rejudged,) = Rejudging(Contest.find(), "cpu", print).run(None, everything=True)
    assert (rejudged.after, "JUDGE_HIDDEN_TESTS" in rejudged.why) == (None, True)
    Path("problems/season/secret/hidden_tests.py").write_text("def get_test_inputs():\n    return []\n")
    assert published().accepted
