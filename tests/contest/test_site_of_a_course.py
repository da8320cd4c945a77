"""What the site of a course says, and what it holds back."""

import io
import re
import shlex
import subprocess
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest
from course import AFTER, AUTHORS, BROKEN, DURING, KERNEL, PCIE, SECRET, SETTINGS, SXM, make_course
from test_site import REJECTED, Page, add_problem, add_result, find, read

from judge.contest.site import downloads
from judge.contest.site.build import build_site
from judge.contest.site.repository import repository_of
from judge.problems.contest import Contest
from judge.problems.contest_settings import ContestSettings
from judge.problems.sources import read_entry
from judge.results.result import Origin, Original

OWN_ONLY = "bundled_problems: false\n"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    make_course(root := tmp_path_factory.mktemp("course"))
    assert build_site(Contest(root), root / "site", now=DURING).skipped == []
    return root / "site"


def built(settings="", now=DURING):
    Path("contest.yaml").write_text(settings + OWN_ONLY)
    build_site(Contest(Path.cwd()), site := Path.cwd() / "site", now=now)
    return site


def link(site, pattern):
    return f"../{find(site, pattern).relative_to(site)}"


def files_that_hold(site, text):
    """Looks in the downloads too."""
    found = []
    for file in filter(Path.is_file, site.rglob("*")):
        contents = [file.read_bytes(), *Page(file.read_text()).downloads.values()]
        if any(text.encode() in content for content in contents):
            found.append(file.name.partition("-")[0])
    return sorted(found)


def test_the_index_introduces_the_contest_and_lists_every_problem_in_order(site):
    page = read(site, "index")
    assert "<strong>each week</strong>" in page.html and "https://example.invalid/course" in page.links
    order = "week2/sum closed .* week9/scan weight 2 .* week10/sort opens 2030-01-25 .* S1/37 .* S2/top_k"
    assert re.search(order, page.words) and "final" not in page.words


def test_one_kind_of_h100_scores(site):
    words = read(site, "index").words
    assert f"{SXM.name} scores" in words and f"{PCIE.name} does not score" in words
    assert words.count("Overall standings") == 1
    assert f"Rank 1 of 1 on {PCIE.name}, which does not score" in read(site, "entries/other").words
    assert "Rank 1 of 1 on an earlier version, which gives no points" in read(site, "entries/old").words
    assert "which does not score" in read(site, "authors/hal").words


def test_a_problem_has_one_best_time_and_names_all_who_lead(site):
    page = read(site, "problems/week2-sum")
    assert re.search("ada and bo share first place. Best time20.10 µsby ada .* now 20.10 µs", page.words)
    assert not [given for _, given in page.tags if "19.90" in given.get("aria-label", "")]
    assert "ada and bo shared" in read(site, "index").words
    assert "Not ranked: too close to the author's ranked time" in read(site, "entries/lucky").words
    for name in ("problems/week2-sum", "entries/first"):
        assert re.search("The floor is the least time.*2% plus 0.15 µs share a rank", read(site, name).words)


def test_a_problem_says_how_to_enter_and_gives_its_rules(site):
    page = read(site, "problems/week9-scan")
    for part in (
        "git clone https://example.invalid/staff/kernels.git && cd kernels",
        "judge run week9/scan submissions/week9/scan/YOUR-NAME.cu",
        "pull request that adds the file, by 2030-01-31 23:59 UTC",
        "Modeeval",
        "0.0001 for float32",
        "get_inputs()",
    ):
        assert part in page.words
    assert list(page.downloads) == ["starter.cu", "starter.py", "starter_triton.py"]
    closed = read(site, "problems/week2-sum").words
    assert re.search("takes no more entries.*Modetrain.*tolerance is 0.001\\. .*4096", closed)
    assert "pull request" not in closed


def test_an_author_has_a_page_that_every_name_links_to(site):
    page = read(site, "authors/ada")
    assert re.search("Overall rank1 of 7.*Points200.00.*week2/sum =shared 1 of 3 .* week9/scan 4 of 5", page.words)
    (chart,) = [given["aria-label"] for _, given in page.tags if given.get("role") == "img"]
    assert chart == "From 50.25 points on 2030-01-02 12:00 to 200.00 points on 2030-01-18 12:00."
    assert {link(site, f"entries/{name}") for name in ("slow", "first", "scan3")} <= set(page.links)
    assert re.search("No run .* earns points.*compile_error", read(site, "authors/gus").words)
    for file in site.rglob("*.html"):
        # A name is also in titles, and on its own page.
        html = re.sub(r"(?s)<a [^>]*authors/.*?</a>|<title>.*?</title>|<[^>]*>", " ", file.read_text())
        unlinked = set(re.findall(rf"\b({'|'.join(AUTHORS)})\b", html))
        assert unlinked <= {file.name.partition("-")[0], "cy" if "# cy" in html else ""}, file.name


def test_the_table_of_points_has_every_author(site):
    words = " ".join(re.sub("<[^>]+>", " ", read(site, "standings").html).split())
    assert re.search("ada 200.00 2 100.00 100.00 .* fay 85.71 1 0 85.71 .* – gus 0.00 0 0 0 – hal 0.00 0 0 ", words)
    assert all(f" {name} " in words for name in AUTHORS)


def test_an_entry_that_was_judged_again_links_to_the_result_that_counts(site):
    page = read(site, "entries/before")
    assert link(site, "entries/after") in page.links and "accepted" not in page.words
    assert "judged again: wrong_answer" in read(site, "problems/week2-sum").words


@pytest.mark.parametrize("change", [{"problem_hash": "newer"}, {"device": SXM}])
def test_that_result_may_be_of_another_version_or_on_the_gpu_that_scores_now(tmp_path, change):
    same = {"author": "a", "files": {"entry.py": b"pass\n"}, "device": PCIE if "device" in change else SXM}
    first = add_result(tmp_path, "before", **same)
    add_result(tmp_path, "after", day=11, rejudged=True, origin=Origin(first.created_at), **same | change | REJECTED)
    page = read(site := built("gpu: H100 HBM3\n"), "entries/before")
    assert link(site, "entries/after") in page.links and not re.search("accepted|Rank 1", page.words)


def test_a_cleared_copy_is_not_called_one(site):
    assert re.search("Rank 3 of 3", words := read(site, "entries/cleared").words) and "a copy" not in words
    assert "a copy" not in read(site, "authors/dee").words
    assert "Flagged as a copy" in read(site, "entries/copier").words


@pytest.mark.parametrize("cleared", ["before", "after"])
def test_clearing_either_result_of_a_rejudged_copy_clears_both(tmp_path, cleared):
    for day, name in enumerate(["before", "after"], 1):
        flag = None if name == cleared else Original("b", "b.py", "h", 1.0)
        add_result(tmp_path, name, day=day, author="a", files={"entry.py": b"1"}, rejudged=day == 2, copy_of=flag)
    assert files_that_hold(site := built(), "a copy") == [] and "Rank 1" in read(site, "entries/after").words


def test_downloads_are_the_files_that_were_judged(site):
    assert read(site, "entries/broken").downloads == {"entry.py": BROKEN.encode()}
    page = read(site, "entries/first")
    ((name, packed),) = page.downloads.items()
    ZipFile(io.BytesIO(packed)).extractall()
    main = re.search(rf"unzip {name}Copy judge run week2/sum (\S+)Copy .* \1 --seed \d+Copy", page.words)[1]
    assert read_entry(main).main == "entry.py" and Path(main).with_name("kernel.cu").read_text() == KERNEL


def test_an_entry_that_is_too_large_to_download_says_where_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_BYTES", 3)
    result = add_result(tmp_path, "large")
    page = read(built(), "entries/large")
    assert page.downloads == {} and f"leaderboard/results/entries/{result.entry_hash}/" in page.words


def test_a_name_stays_one_argument_of_a_command(tmp_path):
    name = "-x $(touch it) 'a'.py"
    result = add_result(tmp_path, "odd", problem="--a;b", entry=name, entry_files=(name,))
    folder = tmp_path / "leaderboard/results/entries" / result.entry_hash
    (folder / "entry.py").rename(folder / name)
    command = re.search("(judge run .*?)Copy", read(built(), "entries/odd").text)[1]
    assert shlex.split(command) == ["judge", "run", "problems/--a;b", f"./{name}"]


def test_a_message_links_to_the_lines_that_exist(site):
    html = read(site, "entries/broken").html
    assert re.findall(r'<a href="#(L\d+)">([^<]*)', html) == [("L9", "entry.py:9"), ("L72", "entry.py:72")]


def test_source_and_logs_are_held_back_until_the_first_build_after_the_closing(tmp_path):
    make_course(tmp_path)
    shown = ["quoting", *(f"scan{number}" for number in range(5))]
    site = built(SETTINGS, AFTER - timedelta(days=1, seconds=1))
    assert files_that_hold(site, SECRET) == []
    assert "held back until 2030-01-31 23:59 UTC" in read(site, "entries/scan0").words
    assert files_that_hold(built(SETTINGS, AFTER), SECRET) == shown
    assert all(f"{part} {SECRET}" in read(site, "entries/scan0").words for part in ("log of", "note on", "uses"))
    assert "These standings are final" in read(site, "index").words
    assert files_that_hold(built(SETTINGS.replace("01-31", "03-01"), AFTER), SECRET) == []


@pytest.mark.parametrize("settings", ["", "closes: 2030-01-31\nhold_back: false\n"])
def test_nothing_is_held_back_without_a_closing_or_if_the_contest_says_so(tmp_path, settings):
    add_result(tmp_path, "a", files={"entry.py": SECRET.encode()})
    assert files_that_hold(built(settings), SECRET) == ["a"]


def test_renaming_an_open_problem_shows_none_of_its_entries(tmp_path):
    add_problem(tmp_path, "renamed", "")
    add_result(tmp_path, "a", problem="former", files={"entry.py": SECRET.encode()})
    settings = "problems: {renamed: {closes: 2030-01-31}}\n"
    assert [files_that_hold(built(settings, now), SECRET) for now in (DURING, AFTER)] == [[], ["a"]]


def test_a_contest_with_a_server_holds_back_without_a_closing(tmp_path):
    add_result(tmp_path, "a", files={"entry.py": SECRET.encode()})
    Path(".server").mkdir()
    assert files_that_hold(built(), SECRET) == []


def test_files_that_also_entered_an_open_problem_are_held_back_on_a_closed_one(tmp_path):
    for name in ("early", "later"):
        add_problem(tmp_path, name, "")
        add_result(tmp_path, name, problem=name, files={"entry.py": SECRET.encode()})
    site = built("closes: 2030-01-14\nproblems: {later: {closes: 2030-01-31}}\n")
    assert files_that_hold(site, SECRET) == [] and "final" not in read(site, "index").words


def test_a_problem_that_opens_later_is_shown_once_it_has(site, tmp_path):
    assert not re.search("surprise|SCALE|YOUR-NAME", read(site, "problems/week10-sort").html)
    add_problem(tmp_path, "next", "statement: A surprise.")
    assert "surprise" in read(built("problems: {next: {opens: 2030-01-19}}\n"), "problems/next").words


@pytest.mark.parametrize(
    ("remote", "shown"),
    [
        ("https://me:token@github.com/org/contest.git", "https://github.com/org/contest"),
        ("git@gitee.com:org/contest", "https://gitee.com/org/contest"),
        ("/home/me/contest", ""),
    ],
)
def test_the_repository_is_taken_from_git_without_its_token(tmp_path, remote, shown):
    for arguments in (["init", "--quiet"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *arguments], check=True)
    assert repository_of(tmp_path, ContestSettings()) == shown
