"""`judge site` on a batch's folder."""

import json
import os
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
from laying_out import name, write
from support import ROOT
from test_bookkeeping import StandIn, workers  # noqa: F401
from test_reports import RUNS, judge_runs

from judge.batch.manifest import MANIFEST
from judge.batch.report import Report
from judge.contest.batch_site.curves import fast_p_chart

pytestmark = pytest.mark.usefixtures("workers")
MARKUP = "\"'><script>window.ran=1<\\script><img src=planted onerror=window.ran=1>{{ 7 }}"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.file, self.text, self.links, self.tags = Path(file), "", [], set()
        self.feed(self.file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("href", "src")]

    def handle_data(self, data):
        self.text += data

    def linked(self, part):
        return [Page(self.file.parent / link) for link in self.links if part in link]


def edit_result(file, **changes):
    (path,) = Path("out/GPU-A/results").glob(file.replace(".py", ".json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_every_entry_is_reached_with_its_source_verdict_and_message(tmp_path, run):
    judge_runs(run, tmp_path, RUNS | {"c": {(4, 0): "runtime_error # the kernel of c"}})
    edit_result(f"c/{name(4, 0)}", message="an illegal address\nin line 3", log="printed by c")
    shutil.rmtree("runs")
    done = run("site", "out", "--out", "site", "--json")
    assert done.json == {
        "index": str(tmp_path / "site/index.html"),
        "problems": 5,
        "runs": 3,
        "results": 11,
        "unfinished": 0,
    }
    index = Page("site/index.html")
    for page in map(Page, Path("site").rglob("*.html")):
        assert all((page.file.parent / link.partition("#")[0]).exists() for link in page.links), page.file
    reached = {entry.file.name for problem in index.linked("problems/level1") for entry in problem.linked("entries/")}
    assert (len(index.linked("entries/")), len(reached)) == (9, 11)
    (failures,) = index.linked("runtime-error")
    (entry,) = failures.linked("entries/")
    assert "an illegal address" in failures.text
    for text in ("runtime_error", "an illegal address\nin line 3", "# the kernel of c", "printed by c"):
        assert text in entry.text


def height_at(chart, curve, p):
    """Reads a curve's share at p, from the path as it is drawn."""
    x = chart.reference_x if p == 1 else dict(chart.labels)[f"{p:g}"]
    y = float(re.match(r"M0 ([\d.]+)", curve.path)[1])
    for step_x, step_y in re.findall(r"H([\d.]+)V([\d.]+)", curve.path):
        y = float(step_y) if float(step_x) <= x else y
    return 1 - y / 100


@pytest.mark.parametrize("strict", [False, True])
def test_the_curves_pass_through_the_scores(tmp_path, run, strict):
    judge_runs(run, tmp_path, RUNS | {"c": {(1, 0): "5000", (2, 0): "0.01", (4, 0): "2", (10, 0): "0.6"}})
    (comparison,) = Report.read("out").comparisons()
    chart = fast_p_chart(comparison, strict)
    assert [label for label, _ in chart.labels] == ["1/16", "1/4", "1", "4", "16", "64"]
    for curve, scored in zip(chart.curves, comparison.runs, strict=True):
        assert height_at(chart, curve, 1) == pytest.approx(
            (scored.score.strict_fast_p if strict else scored.score.fast_p)["1"]
        )
    assert height_at(chart, chart.curves[2], 64) == pytest.approx(1 / 4 if strict else 1 / 5)


def test_a_batch_that_was_not_timed_has_no_curves_and_no_zeros(tmp_path, run):
    judge_runs(run, tmp_path, {"a": {(1, 0): "emulated_accepted"}, "b": {(1, 0): "emulated_wrong_answer"}})
    run("site", "out", "--out", "site")
    index = Page("site/index.html")
    assert ("were not timed" in index.text, "0.0%" in index.text, "path" in index.tags) == (True, False, False)
    assert "not timed" in index.linked("entries/")[0].text


def test_a_subset_replaces_the_site_and_another_batch_does_not(tmp_path, run, monkeypatch):
    judge_runs(run, tmp_path)
    run("site", "out", "--out", "site")
    monkeypatch.chdir("out")
    assert run("site", "--out", "../site", "--problems", "level1/2", "--json").json["results"] == 2
    monkeypatch.chdir(tmp_path)
    assert "Scored over 1 of the batch's 5 problems." in Page("site/index.html").text
    assert len(os.listdir("site/entries")) == 2
    before = Path("site/index.html").read_bytes()
    done = run("site", ROOT / "tests/formats/batch-1", "--out", "site")
    assert (done.status, "is left as it is" in done.err, Path("site/index.html").read_bytes()) == (2, True, before)


def test_the_folder_of_format_1_has_a_site_without_source(run):
    assert run("site", ROOT / "tests/formats/batch-1", "--out", "site").status == 0
    (entry,) = Page("site/index.html").linked("entries/")
    assert ("holds no copy of this entry's source" in entry.text, "2.00" in entry.text) == (True, True)


def test_running_a_batch_again_adds_the_source_and_judges_nothing(tmp_path, run, workers):  # noqa: F811
    judge_runs(run, tmp_path, {"a": {(1, 0): "2 # the kernel"}})
    shutil.rmtree("out/sources")
    Path("out", MANIFEST).unlink()
    workers[0] = StandIn()
    run("batch", "kb", "runs", "--out", "out")
    run("site", "out", "--out", "site")
    assert (workers[0].tasks, "# the kernel" in Page("site/index.html").linked("entries/")[0].text) == ([], True)


def test_an_unfinished_batch_has_a_site(tmp_path, run):
    judge_runs(run, tmp_path)
    Path("out/GPU-A/results/a", name(1, 0)).with_suffix(".json").unlink()
    done = run("site", "out", "--out", "site", "--json")
    assert (done.json["results"], done.json["unfinished"], "have no page (1)" in done.err) == (9, 1, True)
    assert "The batch is unfinished" in Page("site/index.html").text
    shutil.rmtree("out/GPU-A")
    assert run("site", "out", "--out", "site").status == 2
    run("site", "out", "--out", "empty")
    assert "no results yet" in Page("empty/index.html").text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nowhere --out site", "There is no folder nowhere"),
        ("runs --out site", "name the folder that holds its batch.json"),
        ("out --out out", "is not empty"),
        ("out --out site --problems level1/99", "No problem matches 'level1/99'"),
        ("contest --out site --problems S1", "--problems is for a batch"),
    ],
)
def test_wrong_usage(tmp_path, run, arguments, cause):
    judge_runs(run, tmp_path, {"a": {(1, 0): "2"}})
    write("contest/problems/.keep", "")
    done = run("site", *arguments.split())
    assert (done.status, cause in done.err, Path("site").exists()) == (2, True, False), done.err


@pytest.mark.slow
def test_in_a_browser_at_desktop_and_phone_widths(tmp_path, run, tab):
    many = {f"model {number} {'w' * 40}": {(1, 0): f"1.{number}"} for number in range(8)}
    judge_runs(run, tmp_path, RUNS | many | {MARKUP: {(4, 0): f"time_limit # {MARKUP}"}})
    edit_result(f"*/{name(4, 0)}", message=f"</pre>{MARKUP}{'W' * 300}", notes=[MARKUP], log=MARKUP)
    run("site", "out", "--out", "site")
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))

    def shown():
        """Gives the page's text, after checking that it fits the screen and that no entry's text ran."""
        tab.wait_for_load_state()
        assert tab.evaluate("[document.documentElement.scrollWidth <= innerWidth, window.ran]") == [True, None]
        return tab.locator("main").inner_text()

    for width in (1200, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((tmp_path / "site/index.html").as_uri())
        assert "fast_1" in shown()
        curves = tab.locator(".curves").first.locator("path")
        assert (curves.count(), curves.nth(1).bounding_box()["width"] > width / 3) == (11, True)
        problems = tab.locator(".problems")
        problems.get_by_role("button", name="a", exact=True).click()
        assert problems.locator("tbody th a").all_inner_texts()[:3] == ["level1/1", "level1/3", "level1/2"]
        problems.get_by_role("link", name="4.00x").click()
        assert "level1/1, sample 0 of a" in shown()
        tab.locator("nav").get_by_role("link", name="level1/1").click()
        assert "10 of 11 entries right" in shown()
        tab.get_by_role("searchbox").fill("compile")
        assert tab.locator("tbody .run").all_inner_texts() == ["b"]
        tab.locator("nav .home").click()
        tab.locator(".failures").get_by_role("link", name="time_limit").click()
        assert MARKUP in shown()
        tab.get_by_role("link", name="sample 0").click()
        assert (f"</pre>{MARKUP}" in shown(), f"# {MARKUP}" in shown()) == (True, True)
    assert (complaints, [url for url in requests if not url.startswith((tmp_path / "site").as_uri())]) == ([], [])
