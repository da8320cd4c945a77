import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import AFFINE, CASES, PLAIN, ROOT, cli, start_cli, write_entry

CONTRACT_FIELDS = {
    "format",
    "problem",
    "verdict",
    "message",
    "isolation",
    "ranked",
    "time_us",
    "reference_us",
    "speedup",
}


@pytest.mark.slow
def test_runs_at_the_same_time_all_reach_the_board():
    noisy = write_entry("noisy.py", top="print('{\"verdict\": 1}')")
    runs = [
        start_cli("run", AFFINE, PLAIN, "--device", "cpu", "--author", "[bold]first"),
        start_cli("run", AFFINE, noisy, "--device", "cpu", "--json", "--publish", "--allow-unconfined"),
        start_cli("run", AFFINE, AFFINE / "rejected/drops_tail.py", "--device", "cpu"),
    ]
    accepted, as_json, rejected = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0, 1]
    for part in ("✓ accepted   affine", "entry ", "reference ", "(95%: ", "speedup", "worst error", "cores)"):
        assert part in accepted
    for part in ("✗ wrong_answer", "worst at [", "│ columns done: 95", f"replay: judge run {AFFINE}", "--seed"):
        assert part in rejected
    result = json.loads(as_json)
    assert result.keys() >= CONTRACT_FIELDS
    assert result["device"]["kind"] == "cpu"
    assert Path("leaderboard/results", f"{result['id']}.json").exists()
    assert len(Path("leaderboard/leaderboard.csv").read_text().splitlines()) == 4

    board = cli("board", "AFFINE").stdout
    assert "[bold]first" in board
    assert "drops_tail" not in board
    assert "wrong_answer" in cli("board", "--all").stdout
    assert [row["rank"] for row in json.loads(cli("board", "--json").stdout)["rows"]] in ([1, 1], [1, 2])


@pytest.mark.parametrize(
    ("arguments", "kind", "cause"),
    [
        (["run", "S1/38", PLAIN], "usage", "Did you mean S1/37?"),
        (["run", "S1/37", "nowhere.py"], "usage", "no file nowhere.py"),
        (["run", "S1/37"], "usage", "SUBMISSION"),
        (["run", "S1/37", PLAIN, "--device", "tpu"], "usage", "auto, cuda, cuda:N or cpu"),
        (["run", "S1/37", PLAIN, "--device", "cuda"], "usage", "needs a GPU"),
        (["run", CASES / "invalid/raises.py", PLAIN], "invalid_problem", "raises.py:"),
        (["board", "S1/38"], "usage", "Did you mean S1/37?"),
        (["problem", "show", "S1/38"], "usage", "Did you mean S1/37?"),
    ],
)
def test_errors_exit_with_2_and_keep_json_valid(arguments, kind, cause):
    done = cli(*arguments, "--json", CUDA_VISIBLE_DEVICES="")
    error = json.loads(done.stdout)
    assert (done.returncode, error["error"]) == (2, kind)
    assert cause in error["message"]
    assert cause in done.stderr
    assert not os.listdir()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "cause"),
    [("CXX", "the build needs a C++ compiler"), ("JUDGE_CACHE", "Set JUDGE_CACHE to a writable folder")],
)
def test_the_machines_trouble_exits_with_3(variable, cause):
    done = cli("run", AFFINE, AFFINE / "rejected/cpp_typo.py", "--device", "cpu", **{variable: "/dev/null/missing"})
    assert done.returncode == 3
    assert "judge_error" in done.stdout
    assert cause in done.stdout


def test_problem_list_and_show():
    Path("problems/broken").mkdir(parents=True)
    Path("problems/broken/reference.py").touch()
    Path("problems/broken/problem.yaml").write_text("mode: 1")
    listed = {row["id"]: row for row in json.loads(cli("problem", "list", "--json").stdout)["problems"]}
    assert listed["S1/swiglu"]["title"] == "SwiGLU"
    assert "mode must be" in listed["broken"]["error"]
    assert "Cosine embedding loss" in cli("problem", "list").stdout
    shown = cli("problem", "show", "s1\\softplus").stdout
    assert "threshold" in shown
    assert "def get_inputs" in shown
    assert json.loads(cli("problem", "show", "S1/37", "--json").stdout)["mode"] == "eval"


@pytest.mark.slow
def test_doctor_says_what_is_missing_and_how_to_get_it():
    checkup = json.loads(cli("doctor", "--json", CXX="no-such-compiler", CUDA_VISIBLE_DEVICES="").stdout)
    checks = {check["name"]: check for check in checkup["checks"]}
    assert [checks[name]["ok"] for name in ("torch", "ninja", "compiler", "GPU")] == [True, True, False, False]
    assert "apt install g++" in checks["compiler"]["advice"]
    assert checkup["can_judge"] == ["pytorch"]
    assert "PyTorch, C++, CUDA by emulation" in cli("doctor", CUDA_VISIBLE_DEVICES="").stdout


@pytest.mark.parametrize(
    ("arguments", "avoided"),
    [
        ("--help", {"torch", "numpy", "rich", "yaml", "logging"}),
        ("problem list", {"torch", "numpy"}),
        ("board", {"torch"}),
    ],
)
def test_commands_that_judge_nothing_import_little(arguments, avoided):
    command = [sys.executable, "-X", "importtime", "-m", "judge", *arguments.split()]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & avoided


@pytest.mark.slow
def test_watch_judges_again_after_each_save():
    entry = write_entry("entry.py", "return helper.SCALE * x + 1", "import helper")
    Path("helper.py").write_text("SCALE = 3")
    watching = start_cli("run", AFFINE, entry, "--device", "cpu", "--watch", "--json")
    try:
        assert json.loads(watching.stdout.readline())["verdict"] == "wrong_answer"
        entry.rename("aside.py")
        assert any("There is no file" in line for line in watching.stderr)
        Path("aside.py").rename(entry)
        assert json.loads(watching.stdout.readline())["verdict"] == "wrong_answer"
        Path("saved.tmp").write_text("SCALE = 2")
        Path("saved.tmp").replace("helper.py")
        assert json.loads(watching.stdout.readline())["verdict"] == "accepted"
    finally:
        watching.send_signal(signal.SIGINT)
    assert "Traceback" not in watching.communicate()[1]


@pytest.mark.slow
def test_verbose_gives_each_stage_with_its_start():
    done = cli("run", AFFINE, PLAIN, "--device", "cpu", "--verbose", "--no-record")
    times, stages = zip(*(line.split(" s  ") for line in done.stderr.splitlines()), strict=True)
    assert [stage for stage in stages if " " not in stage] == ["Starting", "Loading", "Checking", "Timing", "Done"]
    assert "the entry is loaded" in stages
    assert list(map(float, times)) == sorted(map(float, times))
