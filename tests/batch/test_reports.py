"""A batch's folder as `judge board` and `judge.leaderboard` read it."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from laying_out import lay_out, name, write
from playing import REFERENCE
from support import ROOT
from test_bookkeeping import StandIn, workers  # noqa: F401

import judge
from judge.batch.folder import is_batch_folder
from judge.batch.manifest import MANIFEST
from judge.batch.report import Report
from judge.batch.subset import chosen_problems
from judge.cli.batch_board import show_batch_board
from judge.common.codec import encode

pytestmark = pytest.mark.usefixtures("workers")
PROBLEMS = {1: None, 2: None, 3: f"{REFERENCE}# junk", 4: None, 10: None}
RUNS = {
    "a": {(1, 0): "4", (1, 1): "2", (2, 0): "0.7t", (3, 0): "1.2", (10, 0): "wrong_answer", (10, 1): "9"},
    "b": {(1, 0): "compile_error", (2, 0): "3", (3, 0): "wrong_answer", (10, 0): "wrong_answer"},
}


def judge_runs(run, folder, runs=RUNS, problems=PROBLEMS):
    for run_name, samples in runs.items():
        arguments = lay_out(folder, problems, samples, run_name)
    return run("batch", *arguments)


@pytest.fixture
def board(capsys):
    def board(folder="out", **options):
        show_batch_board(folder, **options)
        text = capsys.readouterr().out
        return json.loads(text) if options.get("form") == "json" else text

    return board


def table_rows(text):
    return {cells[0]: cells[1:] for cells in (re.split(r" {3,}", line.strip()) for line in text.splitlines())}


def scores_in(folder):
    return json.loads(json.dumps(encode([run.score for run in Report.read(folder).runs])))


def summary_of(folder):
    return json.loads(Path(folder, "summary.json").read_text())["scores"]


def test_the_runs_stand_side_by_side_without_their_files(tmp_path, run, board):
    judge_runs(run, tmp_path)
    shutil.rmtree("runs")
    shutil.rmtree("kb")
    assert scores_in("out") == summary_of("out")
    rows = table_rows(board())
    assert (rows["score"], rows["right (fast_0)"], rows["fast_1"]) == (
        ["a", "b"],
        ["60.0%", "20.0%"],
        ["40.0%", "20.0%"],
    )
    assert (rows["strict fast_1"], rows["pass@2"]) == (["25.0%", "25.0%"], ["80.0%", "–"])
    assert (rows["wrong_answer"], rows["compile_error"], rows["missing"]) == (["1", "2"], ["0", "1"], ["4", "1"])
    assert [(problem, cells) for problem, cells in rows.items() if problem.startswith("level1/")] == [
        ("level1/1", ["4.00x (2/2)", "compile_error"]),
        ("level1/2", ["0.70x (1/2)", "3.00x"]),
        ("level1/3", ["1.20x (1/2)", "wrong_answer"]),
        ("level1/10", ["wrong_answer (1/2)", "wrong_answer"]),
    ]


def test_the_options_of_the_board(tmp_path, run, board):
    judge_runs(run, tmp_path)
    assert board(form="csv") == Path("out/results.csv").read_text("utf-8-sig")
    scores = list(csv.DictReader(io.StringIO(board(form="csv", only_overall=True))))
    assert [(each["run"], each["fast_1"], each["pass_at_2"]) for each in scores] == [
        ("a", "0.4", "0.8"),
        ("b", "0.2", ""),
    ]
    narrowed = board(form="json", author="B", verdict="wrong_answer")
    assert [row["path"] for row in narrowed["rows"]] == [f"b/{name(10, 0)}", f"b/{name(3, 0)}"]
    assert narrowed["scores"] == [summary_of("out")[1] | {"timed": True}]
    assert table_rows(board(every_run=True))[f"a/{name(10, 1)}"] == ["9.00x"]
    assert "level1/10" not in table_rows(board(only_overall=True))
    assert "| `level1/2` | 0.70x (1/2) | 3.00x |" in board(form="markdown")
    assert board(device="H100") == "No results match.\n"


def test_the_command_takes_the_folder_or_is_run_in_it(tmp_path, run, board, monkeypatch):
    judge_runs(run, tmp_path)
    expected = board(form="json", problems="level1/2")
    assert run("board", "out", "--problems", "level1/2", "--json").json == expected
    monkeypatch.chdir("out")
    assert run("board", "level1/2", "--json").json == expected


def test_a_subset_scores_as_a_batch_of_only_those_problems_does(tmp_path, run, board):
    judge_runs(run, tmp_path)
    wanted = (1, 3, 4)
    runs = {key: {each: text for each, text in samples.items() if each[0] in wanted} for key, samples in RUNS.items()}
    judge_runs(run, tmp_path / "few", runs, {number: PROBLEMS[number] for number in wanted})
    scored = board(form="json", problems=["level1/3-4", "level1/1"])
    assert scored["scores"] == [each | {"timed": True} for each in summary_of("few/out")]
    assert scored["scores"][0]["fast_p"]["1"] == 2 / 3
    assert "Scored over 4 of the batch's 5 problems." in board(problems="attempted")
    assert [each["fast_p"]["0"] for each in board(form="json", problems="level1/4")["scores"]] == [0, 0]


KNOWN = ["level1/1", "level1/2", "level1/10", "level10/1", "S1/swiglu", "S1/37"]


@pytest.mark.parametrize(
    ("given", "chosen"),
    [
        ("level1", KNOWN[:3]),
        ("LEVEL1/2-10", KNOWN[1:3]),
        ("s1/sw*, level1/1", ["level1/1", "S1/swiglu"]),
        (["attempted", "S1/37"], ["level1/2", "S1/37"]),
        ("@list.txt", ["level1/10", "level10/1"]),
    ],
)
def test_the_ways_to_name_problems(given, chosen):
    write("list.txt", "\ufeff# Mine\nlevel1/10  # slow\n\nlevel10/\n")
    assert chosen_problems(given, KNOWN, ["level1/2"]) == set(chosen)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("S1/swiglo", "Did you mean S1/swiglu"),
        ("level1/20-30", "No problem"),
        (",", "is empty"),
        ("@no", "Cannot read"),
    ],
)
def test_a_wrong_list_of_problems_is_refused(given, cause):
    with pytest.raises(judge.UsageError, match=cause):
        chosen_problems(given, KNOWN, [])


def test_a_batch_that_was_not_timed_says_so(tmp_path, run, board):
    runs = {"a": {(1, 0): "emulated_accepted", (2, 0): "emulated_accepted"}, "b": {(1, 0): "emulated_wrong_answer"}}
    done = judge_runs(run, tmp_path, runs)
    for text in (done.out, board(), board(form="markdown")):
        assert ("not timed" in text, "40%" in text, "0.0%" in text) == (True, True, False)
    first, second = board(form="json")["scores"]
    assert (first["timed"], second["timed"], first["fast_p"]["0"], first["fast_p"]["1"]) == (False, False, 0.4, None)
    assert summary_of("out")[0]["fast_p"]["1"] == 0


def test_a_true_zero_and_a_lower_bound_are_told_from_no_time(tmp_path, run, board):
    runs = {"a": {(1, 0): "emulated_accepted", (2, 0): "3"}, "b": {(1, 0): "wrong_answer"}}
    judge_runs(run, tmp_path, runs | {"c": {(1, 0): "emulated_accepted"}})
    text = board()
    assert table_rows(text)["fast_1"] == ["≥20%", "0.0%", "not timed"]
    assert "count only in fast_0: sample 0 of level1/1." in text


def test_an_unfinished_batch_is_shown_as_far_as_it_got(tmp_path, run, board, caplog):
    judge_runs(run, tmp_path)
    for file in ("summary.json", "results.csv"):
        Path("out", file).unlink()
    Path("out/GPU-A/results/a", name(1, 0)).with_suffix(".json").write_text("{")
    text = board()
    assert table_rows(text)["level1/1"] == ["unjudged (1/2)", "compile_error"]
    assert "no readable result for 1 of its entries" in text
    assert (len(judge.leaderboard("out")), "left out (1)" in caplog.text) == (9, True)
    shutil.rmtree("out/GPU-A/results/b")
    assert "no result for 5 of its entries" in board()
    shutil.rmtree("out/GPU-A")
    assert (board(), board(form="json")["scores"], len(judge.leaderboard("out"))) == (
        "The batch has no results yet.\n", [], 0,
    )  # fmt: skip


def test_a_folder_without_a_manifest_has_the_same_scores(tmp_path, run, workers):  # noqa: F811
    workers.append(StandIn("GPU B"))
    judge_runs(run, tmp_path, RUNS | {"=c'": {(1, 0): "2", (2, 0): "fault", (3, 0): "1"}})
    Path("runs/a", name(1, 0)).unlink()
    run("batch", "kb", "runs", "--out", "out")
    Path("out", MANIFEST).unlink()
    assert scores_in("out") == summary_of("out")
    assert Report.read("out").manifest.problems["level1/4"].title == "Name"


def test_a_contests_layout_without_a_manifest_has_the_same_scores(contest, run):
    write("problems/unused/reference.py", REFERENCE)
    for file, text in {"a.py": "wrong_answer", "b.py": "2"}.items():
        write(f"submissions/affine/{file}", text)
    run("batch", ".", ".", "--out", "out")
    assert (is_batch_folder("out"), is_batch_folder("."), summary_of("out")[0]["problems"]) == (True, False, 2)
    Path("out", MANIFEST).unlink()
    assert scores_in("out") == summary_of("out")


def test_the_folder_of_format_1_is_read_and_left_as_it_is(board):
    folder = ROOT / "tests/formats/batch-1"
    before = sorted(folder.rglob("*"))
    assert scores_in(folder) == summary_of(folder)
    assert table_rows(board(folder))["level1/1"] == ["2.00x"]
    assert judge.leaderboard(folder)[["run", "speedup", "own_kernel"]].to_numpy().tolist() == [["run", 2.0, False]]
    assert sorted(folder.rglob("*")) == before


def test_the_manifest_and_the_source_of_format_1_open():
    shutil.copytree(ROOT / "tests/formats/batch-1", "out")
    shutil.copytree(ROOT / "tests/formats/batch-1-manifest", "out", dirs_exist_ok=True)
    report = Report.read("out")
    assert (scores_in("out"), report.manifest.problems["level1/1"].title) == (summary_of("out"), "Name")
    assert report.folder.kept_source(report.manifest.samples[0]).files == {name(1, 0): b"2t"}


@pytest.mark.parametrize("file", ["batch.json", MANIFEST])
def test_a_damaged_folder_is_named_and_its_advice_works(tmp_path, run, workers, file):  # noqa: F811
    judge_runs(run, tmp_path)
    before = summary_of("out")
    write(f"out/{file}", "[]")
    with pytest.raises(judge.UsageError, match=f"{file} is damaged") as raised:
        Report.read("out")
    if "Delete it, summary.json and results.csv" in str(raised.value):
        for each in (file, "summary.json", "results.csv"):
            Path("out", each).unlink()
    workers[0] = StandIn()
    assert (judge_runs(run, tmp_path).status, workers[0].tasks, scores_in("out")) == (0, [], before)


def test_stored_source_is_no_entry_and_holds_no_data_file(tmp_path, run):
    lay_out(tmp_path, {1: None}, {(1, 0): "2 \nimport helper\nopen('key.txt')"})
    write("runs/run/helper.py", "SCALE = 2")
    write("runs/run/key.txt", "private")
    for _ in range(2):
        done = run("batch", "kb", "runs", "--out", "runs/out", "--json")
        assert (done.json["scores"][0]["verdicts"], done.json["skipped"]) == ({"accepted": 1}, [])
    report = Report.read("runs/out")
    assert set(report.folder.kept_source(report.manifest.samples[0]).files) == {name(1, 0), "helper.py"}


def test_odd_names_of_runs_stay_text(tmp_path, run, board):
    odd = ["=1+1", os.fsdecode(b"caf\xe9"), "a\x1b[2Jb\nc", "[bold]x|@y"]
    assert judge_runs(run, tmp_path, {each: {(1, 0): "2"} for each in odd}).status == 0
    assert {each["run"] for each in summary_of("out")} == set(odd)
    assert scores_in("out") == summary_of("out")
    assert table_rows(board())["score"] == ["=1+1", "[bold]x|@y", "a\\x1b[2Jb c", "caf\\udce9"]
    for only_overall in (False, True):
        assert ",'=1+1," in board(form="csv", only_overall=only_overall)
    assert "`[bold]x\\|@\u200by`" in board(form="markdown")


def test_the_data_frame_of_a_batch(tmp_path, run, monkeypatch):
    judge_runs(run, tmp_path)
    monkeypatch.chdir("out")
    frame = judge.leaderboard()
    with open("results.csv", encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert (list(frame.columns), list(frame["path"])) == (list(rows[0]), [row["path"] for row in rows])
    assert frame.groupby("run")["speedup"].max().to_dict() == {"a": 9, "b": 3}
    assert list(judge.leaderboard(problems="level1/2")["own_kernel"]) == [False, True]


def test_the_data_frame_of_a_contest(tmp_path, run, monkeypatch):
    stored = json.loads((ROOT / "tests/formats/result-1.json").read_text())
    write("contest/problems/.keep", "")
    write("contest/leaderboard/results/a.json", json.dumps(stored))
    write("contest/leaderboard/local/b.json", json.dumps(stored | {"id": "again"}))
    frame = judge.leaderboard("contest")
    monkeypatch.chdir("contest/problems")
    rows = run("board", "--all", "--json").json["rows"]
    assert (list(frame.columns), list(frame["id"])) == (list(rows[0]), [row["id"] for row in rows])
    assert (frame["rank"].fillna(0).tolist(), frame["published"].tolist()) == ([1, 0], [True, False])
    assert (frame["time_us"][0], frame["created_at"].dt.year[0]) == (stored["time_us"], int(stored["created_at"][:4]))
    assert judge.leaderboard().equals(frame)
    empty = judge.leaderboard(problems="S2")
    assert (len(empty), list(empty.columns)) == (0, list(frame.columns))


@pytest.mark.parametrize(("folder", "cause"), [("no", "There is no folder no"), (".", "neither a contest nor")])
def test_a_data_frame_needs_results(folder, cause):
    with pytest.raises(judge.UsageError, match=cause):
        judge.leaderboard(folder)


def test_a_site_is_not_taken_for_an_empty_contest(run, monkeypatch):
    write("contest/problems/.keep", "")
    monkeypatch.chdir("contest")
    run("site", "--out", "../pages")
    with pytest.raises(judge.UsageError, match="holds a site's pages"):
        judge.leaderboard("../pages")


def test_help_and_a_contests_board_load_neither_pandas_nor_torch():
    code = (
        "import sys, judge, judge.batch.folder\nfrom judge.cli.main import judge as main\n"
        "for words in (['--help'], ['board']): main(words, standalone_mode=False)\n"
        "sys.exit(' '.join({'pandas', 'torch'} & sys.modules.keys()) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
