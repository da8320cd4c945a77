import json
import os
import re
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support import ROOT, cli

from judge.common.errors import UsageError
from judge.contest.site.build import build_site
from judge.contest.site.folder import MANIFEST, site_folder
from judge.contest.site.listings import MAX_FILE_BYTES
from judge.contest.site.statement import statement_html
from judge.problems.contest import Contest
from judge.problems.sources import Sources
from judge.results.result import (
    BuildInfo,
    DeviceInfo,
    Floor,
    Origin,
    Original,
    ToolchainInfo,
    Verdict,
    format_result,
    parse_result,
)
from judge.results.store import Store

RESULT = replace(parse_result((ROOT / "tests/formats/result-1.json").read_bytes()), origin=None)
UNTIMED = dict.fromkeys(["time_us", "time_interval_us", "reference_us", "reference_interval_us", "speedup", "floor"])
REJECTED = UNTIMED | {"verdict": Verdict.WRONG_ANSWER, "ranked": False}
MARKUP = "\"'></title></pre></svg><script>window.ran=1</script><img src=planted onerror=window.ran=1>{{ 7 }}%s"
HOSTILE = f"../../{MARKUP}\0\x1b\u202e\ud800{'W' * 300}"
STATEMENT = f"""# Task

{MARKUP}

[run](javascript:window.ran=1) ![picture](planted.png) [near](planted.html) <javascript:window.ran=1> **bold**

| a | b |
|---|--:|
| {"W" * 200} | 2 |
"""
KERNEL = f'''
# {MARKUP}
CUDA = r"""
::cuda::wait();  // {MARKUP}
__global__ void scale(float* x) {{ x[threadIdx.x] *= 2.0f; }} /* never closed
"""
words = "for while" + \'\'\'never closed (
'''
DATA_URL = "data:application/octet-stream;base64,"


def add_result(root, name, time_us=50.0, day=10, files=None, publish=True, **changes):
    files = files or {"entry.py": f"# {name}\n".encode()}
    sources = Sources("", "entry.py", files)
    values = {
        "id": name, "author": name, "problem": "sum", "problem_hash": "new", "entry": "entry.py",
        "entry_hash": sources.digest(), "created_at": f"2030-01-{day:02}T12:00:00.000Z", "time_us": time_us,
        "time_interval_us": (time_us, time_us), "reference_us": 100.0, "speedup": 2.0, "compiled_us": 60.0,
        "floor": Floor(0.5, "memory", 0.25), "device": DeviceInfo("cuda", "H100"),
    }  # fmt: skip
    result = replace(RESULT, **values | changes)
    sources.write(Store(root / "leaderboard").entry_folder(replace(result, entry_hash=sources.digest()), publish))
    (root / "leaderboard" / ("results" if publish else "local") / f"{name}.json").write_bytes(format_result(result))
    return result


def add_problem(root, name, settings):
    (root / "problems" / name).mkdir(parents=True)
    (root / "problems" / name / "reference.py").write_text("class Model: ...\n")
    (root / "problems" / name / "problem.yaml").write_text(settings)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.text = html, [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def links(self):
        linking = (given for _, given in self.tags if "download" not in given)
        return [value for given in linking for name, value in given.items() if name in ("href", "src")]

    @property
    def downloads(self):
        """Each one's content by its name."""
        urls = {given["download"]: given["href"] for _, given in self.tags if "download" in given}
        return {name: b64decode(url.removeprefix(DATA_URL), validate=True) for name, url in urls.items()}

    @property
    def words(self):
        return " ".join(self.text.split())


def find(site, pattern):
    (file,) = site.glob(f"{pattern}-????????.html")
    return file


def read(site, pattern):
    return Page((site / f"{pattern}.html" if "/" not in pattern else find(site, pattern)).read_text())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("contest")
    texts = f"title: {json.dumps(MARKUP)}\nintroduction: {json.dumps(STATEMENT)}\n"
    texts += "hold_back: false\nbundled_problems: false\n"
    (root / "contest.yaml").write_text(f"format: 1\ngpu: H100\ncloses: 2030-01-25\n{texts}")
    add_problem(root, "sum", f"format: 1\ntitle: {json.dumps(MARKUP)}\nstatement: {json.dumps(STATEMENT)}\n")
    add_problem(root, "untried", "format: 1\nstatement: Nobody has tried it.\n")
    add_problem(root, "broken", "title: [")
    files = {"entry.py": KERNEL.encode(), "blob.bin": b"\0\xff", "big.cu": b"x" * (MAX_FILE_BYTES + 1)}
    first = add_result(root, "first", 9.0, day=20, files=files | {"<b>.txt": MARKUP.encode()})
    add_result(root, "second", 30.0, day=5)
    add_result(root, "third", 30.1, day=6)
    for number in range(25):
        add_result(root, f"crowd{number}", 100.0 + 10 * number)
    add_result(root, "late", 1.0, day=30)
    add_result(root, "copier", 2.0, copy_of=Original("FIRST", "entry.py", first.entry_hash, 0.9))
    add_result(root, "wrong", message="call 3 is off", **REJECTED)
    add_result(root, "early", 3.0, day=1, problem_hash="old")
    add_result(root, "elsewhere", 4.0, device=DeviceInfo("cuda", "A100"))
    add_result(root, "private", 5.0, publish=False)
    add_result(root, "lost", problem="broken", entry_hash="")
    texts = ["id", "problem", "author", "entry", "message", "log", "isolation", "created_at", "problem_hash"]
    hostile = dict.fromkeys(texts, HOSTILE) | {
        "notes": (HOSTILE,),
        "device": DeviceInfo("cuda", HOSTILE),
        "toolchain": ToolchainInfo(*[HOSTILE] * 5),
        "builds": (BuildInfo(HOSTILE, "thin", HOSTILE, False),),
    }
    add_result(root, "hostile", **hostile, origin=Origin("2030-01-02T00:00:00.000Z", 1, (HOSTILE,)))
    add_result(root, "undated", 40.0, **hostile | {"author": f"2{HOSTILE}", "entry_hash": HOSTILE})
    add_result(root, "hostile-copy", **hostile | REJECTED, copy_of=Original(HOSTILE, HOSTILE, HOSTILE, -1.0))
    (root / "leaderboard/results/damaged.json").write_text("{")
    built = build_site(Contest(root), root / "site")
    assert (built.results, built.left_out) == (37, 1)
    assert ["damaged.json" in built.skipped[0], "problem.yaml" in built.skipped[1]] == [True, True]
    return root / "site"


def test_foreign_text_stays_text_and_every_link_resolves(site):
    files = set(site.rglob("*.html")) - {site / "404.html"}
    reached = set()
    for file in files:
        assert re.fullmatch(
            r"(index|standings|(authors|entries|problems)/[a-z0-9-]+)\.html", str(file.relative_to(site))
        )
        page = Page(file.read_text())
        assert not re.search("[\0\x1b\u202e]", page.html)
        assert "default-src 'none'" in page.html
        scripts = {given.get("src", "").removeprefix("../") for tag, given in page.tags if tag == "script"}
        assert scripts <= {"static/tables.js", "static/copy.js"} and all(page.downloads.values())
        assert not [name for _, given in page.tags for name in given if name.startswith("on") or name == "style"]
        for link in page.links:
            if link.startswith("#"):
                assert f'id="{link[1:]}"' in page.html
            else:
                assert not link.startswith("/") and (file.parent / link).is_file(), link
                reached.add((file.parent / link).resolve())
    assert reached >= files and len(files) == 2 + 4 + 36 + 37
    assert MARKUP in read(site, "entries/first").text
    assert [tag for tag, _ in read(site, "404").tags if tag in ("script", "img")] == ["script"]


def test_a_statement_links_only_to_the_web_and_fetches_nothing():
    page = Page(statement_html(f"{STATEMENT}\n[paper](https://example.invalid/a) ![b](https://example.invalid/b)"))
    assert page.links == ["https://example.invalid/a", "https://example.invalid/b"]
    assert {tag for tag, _ in page.tags} == {"h2", "p", "a", "strong", "table", "thead", "tbody", "tr", "th", "td"}


def test_the_index_has_the_standings_with_the_scoring_device_first(site):
    words = read(site, "index").words
    assert "Closes 2030-01-25 23:59 UTC" in words
    assert re.search("H100 scores.* first 1 100.00 .* =shared 3 second 1 30.00 .*A100 does not score", words)
    assert "untried No entries" in words and "private" not in words


def test_a_problem_keeps_devices_and_versions_apart(site):
    page = read(site, "problems/sum")
    order = ["H100 scores", "=shared 2 second", "Earlier version old", "early", "A100", "elsewhere", "class Model"]
    assert re.search(".*".join(order), page.words)
    assert "after the closing" in page.words and "The problem has changed" in page.words
    bars, record = [given["aria-label"] for _, given in page.tags if given.get("role") == "img"][:2]
    assert re.search("Floor: .*first entry.py: 9.00 .*torch.compile: 60.00 .*Reference: 100.00 .*Median of 28", bars)
    assert record.startswith("From 30.00 µs on 2030-01-05 12:00 to 9.00 µs on 2030-01-20 12:00")


def test_what_is_missing_is_said(site):
    assert "No results yet" in read(site, "problems/untried").words
    assert re.search("could not be read.*class Model", read(site, "problems/broken").words)
    assert "are not in the contest" in read(site, "problems/title*").words
    assert "are lost" in read(site, "entries/lost").words
    assert "call 3 is off" in read(site, "entries/wrong").words


def test_a_copy_links_to_its_original(site):
    assert f"../entries/{find(site, 'entries/first').name}" in read(site, "entries/copier").links


def test_cuda_in_a_string_is_coloured_as_cuda_and_no_character_is_lost(site):
    page = read(site, "entries/first")
    assert KERNEL.removesuffix("\n") in page.text
    coloured = set(re.findall(r'<i class="(\w+)">(.*?)</i>', page.html))
    assert coloured >= {("special", "__global__"), ("type", "float"), ("call", "scale"), ("number", "2.0f")}
    assert ("string", "&quot;for while&quot;") in coloured
    assert "blob.bin 2 bytes, binary" in page.words and "big.cu 262,145 bytes, too large" in page.words


def test_extreme_figures_and_dates_are_drawn_inside_the_charts(tmp_path):
    add_result(tmp_path, "slowest", 1e308, created_at="0001-01-01T00:00:00Z", floor=Floor(-1.0, "memory", 1e308))
    add_result(tmp_path, "fastest", 1e-300, created_at="9999-12-31T00:00:00Z", time_interval_us=(5.0, -5.0), floor=None)
    add_result(tmp_path, "beyond", created_at="0001-01-01T00:00:00+23:00", floor=Floor(0.0, "memory", 0.0))
    build_site(Contest(tmp_path), tmp_path / "site")
    shares = [float(share) for share in re.findall(r'="([^" ]*)%"', read(tmp_path / "site", "problems/sum").html)]
    assert shares and all(0 <= share <= 100 for share in shares)


def test_the_other_scheme_and_an_emulated_run(tmp_path):
    Path("contest.yaml").write_text("format: 1\nscoring: gpucodeforces\n")
    add_result(tmp_path, "first", origin=Origin("2030-01-02T00:00:00.000Z", 7, supplied=("prompt",)))
    add_result(tmp_path, "second", ranked=False, device=DeviceInfo("emulated", "no GPU"), **UNTIMED)
    build_site(Contest(tmp_path), tmp_path / "site")
    assert re.search(
        "Prompts.* first .*no GPU Overall standings .* No entry is ranked", read(tmp_path / "site", "index").words
    )
    assert "Not ranked: emulated" in read(tmp_path / "site", "entries/second").words


def test_ids_that_are_alike_get_pages_of_their_own(tmp_path):
    Path("contest.yaml").write_text("bundled_problems: false")
    for number, result_id in enumerate(["a/b", "a-b", "A-B", "a-b", "", "con"]):
        add_result(tmp_path, f"author{number}", id=result_id, problem=result_id)
    build_site(Contest(tmp_path), tmp_path / "site")
    assert len({name.casefold() for name in os.listdir("site/entries")}) == 6
    assert len({name.casefold() for name in os.listdir("site/problems")}) == 5


def test_a_rebuild_removes_only_its_own_stale_pages(tmp_path):
    out = tmp_path / "site"
    Path("contest.yaml").write_text("bundled_problems: false")
    add_result(tmp_path, "first", publish=False)
    build_site(Contest(tmp_path), out, with_local=True)
    assert "local" in read(out, "entries/first").words
    kept = [out / "CNAME", out / "entries/mine.html", tmp_path / "outside.html", tmp_path / "linked.css"]
    for file in kept:
        file.write_text("mine")
    (out / MANIFEST).write_text((out / MANIFEST).read_text() + "../outside.html\nCNAME\n")
    (out / "static/site.css").unlink()
    (out / "static/site.css").symlink_to(kept[-1])
    build_site(Contest(tmp_path), out)
    assert {file.read_text() for file in kept} == {"mine"}
    assert [os.listdir(out / name) for name in ("entries", "problems", "authors")] == [["mine.html"], [], []]
    assert "no problems and no results yet" in read(out, "index").words


def test_an_interrupted_build_can_be_repeated_but_replaces_no_file_of_the_users(tmp_path):
    with pytest.raises(KeyboardInterrupt), site_folder(tmp_path, {"entries/a.html"}) as write:
        write("entries/a.html", b"")
        raise KeyboardInterrupt
    Path("index.html").write_text("mine")
    with pytest.raises(UsageError, match="in the site's way"):
        build_site(Contest(tmp_path), tmp_path)
    Path("index.html").unlink()
    build_site(Contest(tmp_path), tmp_path)
    assert not os.listdir("entries")


@pytest.mark.parametrize(
    ("out", "why"), [("notes", "is not empty"), ("notes/a.txt", "is not a folder"), ("notes/a.txt/b", "Cannot write")]
)
def test_a_folder_that_is_no_site_is_refused(tmp_path, out, why):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text("mine")
    with pytest.raises(UsageError, match=why):
        build_site(Contest(tmp_path), tmp_path / out)
    assert os.listdir("notes") == ["a.txt"]


def test_the_command_names_a_damaged_file_and_needs_no_torch(tmp_path):
    add_result(tmp_path, "first")
    Path("leaderboard/results/damaged.json").write_text("[]")
    done = cli("site", "--out", "site", "--json", PYTHONPROFILEIMPORTTIME="1")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["index"], answer["results"]) == (0, str(tmp_path / "site/index.html"), 1)
    assert re.search("^Skipped .*damaged.json", done.stderr, re.MULTILINE) and "damaged.json" in answer["skipped"][0]
    assert not re.search(r"\| +torch$", done.stderr, re.MULTILINE)


@pytest.mark.slow
def test_in_a_browser(site, tab):
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.goto(find(site, "problems/sum").as_uri())
    table = tab.locator(".sortable").first

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)
        return table.locator("tbody th").all_inner_texts()

    press("Tab")
    assert tab.locator(":focus").inner_text() == "Skip to the content"
    table.locator("input").focus()
    assert press(*"COP") == []
    assert "has 1 more" in table.get_by_role("status").inner_text()
    assert press("Tab", "ArrowDown") == ["copier"]
    press("Shift+Tab", "Control+a", "Backspace")
    assert press("Tab", "Tab", "Tab", "Tab", "Tab", "Enter")[:4] == ["late", "copier", "first", "second"]
    assert press("Space")[:2] == ["crowd24", "crowd23"]
    assert table.locator("[aria-sort=descending]").all_inner_texts() == ["Time, µs"]
    table.get_by_role("button", name="Show more").focus()
    assert press("Enter")[-2:] == ["late", "wrong"]

    tab.set_viewport_size({"width": 360, "height": 700})
    hostile = [find(site, "problems/title*"), *site.glob("entries/title*"), *site.glob("authors/*title*")]
    hostile += [site / "standings.html", site / "404.html"]
    for file in [site / "index.html", find(site, "problems/sum"), find(site, "entries/first"), *hostile]:
        tab.goto(file.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert tab.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360], file.name

    def brightness(part):
        return int(re.findall(r"\d+", tab.evaluate(f"getComputedStyle(document.body).{part}"))[1])

    assert brightness("color") < 64 and brightness("backgroundColor") > 192
    tab.emulate_media(color_scheme="dark")
    assert brightness("color") > 192 and brightness("backgroundColor") < 64
    assert complaints == []
    assert all(url.startswith(f"{site.as_uri()}/") for url in requests)


def test_several_processes_write_the_same_pages_and_report_a_failure(tmp_path, monkeypatch):
    for number in range(4):
        add_result(tmp_path, f"author{number}", 50.0 + number)
    build_site(Contest(tmp_path), tmp_path / "alone")
    monkeypatch.setattr("judge.contest.site.cores.JOBS_AT_A_TIME", 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    build_site(Contest(tmp_path), tmp_path / "shared")
    alone, shared = (
        {page.name: page.read_bytes() for page in Path(out).glob("entries/*")} for out in ("alone", "shared")
    )
    assert len(alone) == 4 and alone == shared
    page = Path("shared/entries", min(shared))
    page.unlink()
    page.mkdir()
    with pytest.raises(UsageError, match=f"Cannot write .*{page.name}"):
        build_site(Contest(tmp_path), tmp_path / "shared")
