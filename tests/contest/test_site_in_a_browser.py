"""The site of a course in Chromium, at the widths of a desktop and of a phone."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from course import AUTHORS, BROKEN, DURING, make_course
from test_site import find

from judge.contest.site.build import build_site
from judge.problems.contest import Contest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    make_course(root := tmp_path_factory.mktemp("course"))
    build_site(Contest(root), root / "site", now=DURING)
    return root / "site"


class LikeGitHubPages(SimpleHTTPRequestHandler):
    def send_error(self, code, message=None, explain=None):
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(Path(self.directory, "site/404.html").read_bytes())

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def served(site):
    """The site's address, which is not at the root of its host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(LikeGitHubPages, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/site"
        server.shutdown()


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def page(request, tab):
    errors = []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    tab.set_viewport_size({"width": request.param, "height": 700})
    yield tab
    assert errors == []


def first_cells(table):
    table.locator("tbody th").first.wait_for()
    return [text.split()[0] for text in table.locator("tbody th").all_inner_texts()]


def test_every_kind_of_page_fits_the_screen(site, page):
    kinds = ["problems/week2-sum", "problems/week10-sort", "problems/s2-top-k", "authors/ada", "authors/cy"]
    kinds += ["entries/first", "entries/before", "entries/broken", "entries/scan0", "entries/other"]
    overflows = """() => {
        document.querySelectorAll("details").forEach((each) => (each.open = true));
        const boxes = [document.documentElement, ...document.querySelectorAll("section:not(.matrix) .sortable .frame")];
        return boxes.filter((box) => box.scrollWidth > box.clientWidth).length;
    }"""
    for file in [*site.glob("*.html"), *(find(site, kind) for kind in kinds)]:
        page.goto(file.as_uri())
        assert page.evaluate(overflows) == 0, file.name


def test_from_the_standings_to_an_author_and_the_result_that_counts(site, page):
    page.goto((site / "index.html").as_uri())
    page.get_by_role("link", name="Points of every author by problem").click()
    page.wait_for_url("**/standings.html")
    assert sorted(first_cells(page)) == AUTHORS
    page.get_by_role("button", name="week9/scan").click()
    assert first_cells(page)[:3] == ["jo", "kim", "lee"]
    page.get_by_role("link", name="ada").click()
    page.wait_for_url("**/authors/ada-*")
    assert page.get_by_role("img", name="to 200.00 points").is_visible()
    page.go_back()
    assert first_cells(page)[:3] == ["jo", "kim", "lee"]
    page.get_by_role("link", name="cy").click()
    page.locator("tr", has_text="judged again").get_by_role("link", name="entry.py").click()
    page.wait_for_url("**/entries/before-*")
    assert page.locator(".facts .tag").all_inner_texts() == ["wrong_answer", "judged again"]
    page.get_by_role("link", name="The result that counts").click()
    assert page.locator(".message").inner_text() == "call 3 is off"


def test_who_leads_a_problem_and_since_when(site, page):
    page.goto((site / "index.html").as_uri())
    row = page.locator("tr", has_text="week2/sum").first
    assert all(part in row.inner_text() for part in ("ada and bo", "2030-01-04", "20.10"))
    row.get_by_role("link", name="week2/sum").click()
    page.wait_for_url("**/problems/*")
    rows = page.locator(".sortable").first.locator("tbody tr").all_inner_texts()
    assert [("ada" in rows[0], "2030-01-04" in rows[0]), ("dee" in rows[2], "copy" in rows[2])] == [
        (True, True), (True, False),
    ]  # fmt: skip
    assert page.get_by_text("These ranks give no points").is_visible()


def test_sorting_and_filters_live_in_the_address(site, page):
    page.goto((site / "index.html").as_uri())
    table = page.locator("[data-name=problems]")
    everything = first_cells(table)
    table.get_by_role("button", name="Problem").click()
    table.get_by_role("button", name="Problem").click()
    table.locator("input").press_sequentially("week")
    table.locator("select").select_option("untried")
    assert page.url.endswith("?problems.sort=-problem&problems.filter=week&problems.show=untried")
    page.reload()
    assert (first_cells(table), table.locator("input").input_value()) == (["week10/sort"], "week")
    page.go_back()
    assert first_cells(table) == ["week10/sort", "week9/scan", "week2/sum"]
    page.go_back()
    assert (len(first_cells(table)), table.locator("input").input_value()) == (len(everything), "")
    page.goto(f"{(site / 'index.html').as_uri()}?problems.sort=nothing&problems.show=<b>&problems.rows=-1")
    assert first_cells(table) == everything


def test_download_copy_and_the_line_of_an_error(site, served, page):
    entry = find(site, "entries/broken")
    page.goto(entry.as_uri())
    with page.expect_download() as download:
        page.get_by_role("link", name="Download entry.py").click()
    assert (download.value.suggested_filename, Path(download.value.path()).read_text()) == ("entry.py", BROKEN)
    page.get_by_role("link", name="entry.py:72").click()
    line, number = page.locator("code i", has_text="raise").bounding_box(), page.locator(":target").bounding_box()
    assert 0 < line["y"] < 700 and line["y"] == pytest.approx(number["y"], abs=2)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{served}/entries/{entry.name}")
    for box, text in ((".file", BROKEN), (".command", "judge run week2/sum entry.py")):
        page.locator(f"{box} button").first.click()
        page.locator(box).get_by_text("Copied").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == text


def test_a_missing_page_leads_back_from_any_depth(served, page):
    assert page.goto(f"{served}/entries/gone/for/good.html").status == 404
    page.locator(".home img").wait_for()
    page.get_by_role("link", name="Go to the leaderboard").click()
    page.wait_for_url(f"{served}/index.html")
    assert page.locator("h1").inner_text() == "Kernels, week by week"
