"""A problem's own dates and weight, the one GPU that scores, and the table of authors by problems."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT, cli, write_problem
from test_standings import REJECTED, results, table_of

from judge import UsageError
from judge.problems.contest import Contest
from judge.problems.contest_settings import Terms, read_contest_settings
from judge.problems.sources import Sources
from judge.results.ordering import natural_key
from judge.results.result import DeviceInfo, format_result, parse_result
from judge.results.result_file import parse_summary
from judge.results.store import Store

PCIE = {"device": DeviceInfo("cuda", "NVIDIA H100 PCIe")}


def settings_of(text):
    for name in ("week1/a", "week1/b", "week10/a"):
        write_problem(f"problems/{name}", "class Model: ...")
    Path("contest.yaml").write_text(text)
    return read_contest_settings(Path())


def publish(*runs):
    for result in results(*runs):
        Store(Path("leaderboard")).keep(result, Sources("", "a.py", {}), publish=True)


def test_a_problem_inherits_from_its_folder_and_the_contest():
    own = "week1/b: {closes: 2030-03-01}, week1/: {closes: 2030-01-07, weight: 2}, S1/37: {weight: 0.5}"
    settings = settings_of(f"opens: 2030-01-01\ncloses: 2030-01-31\nproblems: {{{own}}}")
    found = [settings.terms(name) for name in ("week1/a", "week1/b", "week10/a", "S1/37")]
    assert [(each.closes[5:10], each.weight) for each in found] == [
        ("01-07", 2), ("03-01", 2), ("01-31", 1), ("01-31", 0.5),
    ]  # fmt: skip
    assert {each.opens for each in found} == {settings.opens}


def test_dates_and_weight_make_no_new_version():
    settings_of("")
    before = Contest(Path.cwd()).problem("week1/a")
    settings_of("problems: {week1/a: {opens: 2030-01-01, closes: 2030-01-07, weight: 2}}")
    after = Contest(Path.cwd()).problem("week1/a")
    assert (after.digest(), after.rules_digest()) == (before.digest(), before.rules_digest())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("problems:\n  week1/c: {weight: 2}", ":2: there is no problem or folder of problems named 'week1/c'. Did you"),
        ("problems:\n  ..: {weight: 2}", ":2: there is no problem"),
        ("problems: [week1]", ":1: problems must hold `key: value` lines"),
        ("problems:\n  week1: 2", ":2: week1 must hold `key: value` lines, with keys from opens, closes, weight"),
        ("problems:\n  week1: {close: 2030-01-01}", ":2: unknown key 'close'. Did you mean closes?"),
        ("problems:\n  week1: {closes: soon}", ":2: closes must be like 2030-01-31"),
        ("problems:\n  week1: {weight: -1}", ":2: weight must be a number above 0"),
        ("problems:\n  week1: {weight: 1e308}", ":2: weight must be at most 1000"),
        ("problems:\n  week1: {weight: 2}\n  week1/: {weight: 3}", ":3: week1 is given twice"),
        ("closes: 2030-01-01\nproblems:\n  week1: {opens: 2030-02-01}", ":3: closes must come after opens. Here it"),
        ("link: javascript:alert(1)", ":1: link must begin with https://"),
        ("repository: https://me:token@example.invalid/a", ":1: repository must begin with https://"),
        ("hold_back: sometimes", ":1: hold_back must be true or false"),
    ],
)
def test_bad_values_name_their_line(text, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        settings_of(text)


def test_the_bundled_problems_can_be_turned_off():
    settings_of("bundled_problems: false")
    assert list(Contest(Path.cwd()).problem_files()) == ["week1/a", "week1/b", "week10/a"]
    with pytest.raises(UsageError, match="turns those off"):
        Contest(Path.cwd()).problem("S1/37")


@pytest.mark.parametrize(("scoring", "points"), [("speed", 100), ("gpucodeforces", 12)])
def test_points_follow_a_problems_own_dates_and_weight(scoring, points):
    own = {"x": Terms("2020-01-02T00:00:00.000Z", "2020-01-02T12:00:00.000Z", 2.5)}
    runs = [(name, 10, {"problem": "x"}) for name in ("early", "a", "late")] + [("b", 10)]
    assert table_of(runs, problems=own, scoring=scoring) == [(1, "a", 1, 2.5 * points), (2, "b", 1, points)]


def test_of_two_models_that_fit_the_one_named_exactly_scores_or_else_the_first():
    runs = [("a", 10), ("b", 10, PCIE), ("c", 10, {"device": DeviceInfo("cuda", "NVIDIA H100 PCIe 2")})]
    assert table_of(runs, gpu="H100") == [(1, "a", 1, 100)]
    assert table_of(runs[::-1], gpu="H100 PCIe") == [(1, "b", 1, 100)]


def test_the_board_says_which_ranks_give_no_points_and_that_it_is_final(run):
    publish(("a", 10), ("b", 10, PCIE))
    settings_of("gpu: H100\ncloses: 2020-02-01")
    assert run("board", "--device", "pcie", "--json").json["overall"] == []
    text = run("board").out
    assert text.count("give no points") == 1 and "PCIe: these ranks give no points" in text and "are final" in text
    assert run("board", "--format", "markdown").out.count("These ranks give no points") == 1
    settings_of("closes: 2020-02-01\nproblems: {week1: {closes: 2999-01-01}}")
    assert "final" not in run("board").out


def test_wide_letters_keep_the_columns_in_line(run):
    publish(("李雷", 10), ("abcd", 20))
    rows = run("board", "--by-author").out.replace("李雷", "wide").splitlines()[3:5]
    assert "wide" in rows[0] and len(rows[0]) == len(rows[1])


def test_authors_by_problems_in_every_format(run):
    settings_of("gpu: H100\nproblems: {week10: {weight: 2}}")
    first, last = {"problem": "week1/a"}, {"problem": "week10/a"}
    runs = [("a", 10, first), ("A", 20, last), ("=b", 10, last), ("c\0", 1, first | REJECTED), ("c\0d", 1, last | PCIE)]
    publish(*runs, ("=b", 10, {"problem": "=points"} | REJECTED))
    assert list(csv.reader(run("board", "--by-author", "--format", "csv").out.splitlines())) == [
        ["device", "rank", "author", "solved", "points", "'=points", "week1/a", "week1/b", "week10/a"],
        ["NVIDIA H100 80GB HBM3", "1", "a", "2", "200.0", "", "100.0", "", "100.0"],
        ["NVIDIA H100 80GB HBM3", "1", "'=b", "1", "200.0", "0.0", "", "", "200.0"],
        ["NVIDIA H100 80GB HBM3", "", "c\\x00", "0", "0.0", "", "0.0", "", ""],
        ["NVIDIA H100 80GB HBM3", "", "c\\x00d", "0", "0.0", "", "", "", "0.0"],
    ]
    (line,) = run("board", "--by-author", "--author", "A", "--json").json["authors"]
    assert (line["rank"], line["problems"]) == (1, {"=points": None, "week1/a": 100, "week1/b": None, "week10/a": 100})
    assert "1 a 2 200 - 100 - 100" in " ".join(run("board", "--by-author").out.split())
    assert "| 1 | `=b` | 1 | 200 | 0 | - | - | 200 |" in run("board", "--by-author", "--format", "markdown").out
    assert [run("board", "--by-author", *wrong).status for wrong in (["week1/a"], ["--since", "2020-01-01"])] == [2, 2]


def test_authors_by_problems_before_anything_scores(run):
    settings_of("gpu: B200")
    assert "No results yet" in run("board", "--by-author").out
    publish(("a", 10))
    assert [(each["author"], each["points"]) for each in run("board", "--by-author", "--json").json["authors"]] == [
        ("a", 0)
    ]


@pytest.mark.parametrize("command", ["board", "--help"])
def test_neither_torch_nor_pandas_is_loaded(command):
    publish(("a", 10))
    done = cli(command, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0 and re.findall(r"\| +(click|torch|pandas)$", done.stderr, re.MULTILINE) == ["click"]


def test_a_batchs_folder_is_shown_as_a_batch(run, monkeypatch):
    folder = ROOT / "tests/formats/batch-1"
    given = run("board", folder, "--json").json
    assert given["scores"] and run("board", folder, "--by-author").status == 2
    assert run("board", "--problems", "level1/1").status == 2
    monkeypatch.chdir(folder)
    assert run("board", "--json").json == given


def test_natural_order():
    names = ["a", "S1/9", "S1/37", "week2", "week02b", "week10", f"week{'9' * 5000}"]
    assert sorted(set(names), key=natural_key) == names


def test_a_summary_is_the_result_without_its_measurements():
    files = [ROOT / "tests/formats/result-1.json", *(ROOT / "leaderboard/results").glob("*.json")]
    for whole in (parse_result(file.read_bytes()) for file in files):
        whole = replace(whole, log='\n  "measurement": {\n', message=',\n      "measurement": {')
        workloads = tuple(replace(each, measurement=None) for each in whole.workloads)
        assert parse_summary(format_result(whole)) == replace(whole, measurement=None, workloads=workloads)
    assert parse_summary(format_result(replace(whole, author="\ud800"))).author == "\ud800"
