"""`judge site` keeps a site's pages unless it is run in that site's contest."""

import shutil
from pathlib import Path

import pytest
from test_site import add_problem, add_result

from judge.authoring.creating import create_contest
from judge.contest.site.folder import MANIFEST


@pytest.fixture
def build(tmp_path, run, monkeypatch):
    def build_in(folder):
        (tmp_path / folder).mkdir(exist_ok=True)
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path / folder)
            return run("site", "--out", tmp_path / "site")

    return build_in


@pytest.fixture
def built(build):
    add_problem(Path("spring"), "sum", "format: 1\n")
    for name in "abc":
        add_result(Path("spring"), name)
    assert build("spring").status == 0
    return contents()


def contents():
    return {file: file.read_bytes() for file in Path("site").rglob("*") if file.is_file()}


def shown(kind="entries"):
    names = [page.name.partition("-")[0] for page in sorted(Path("site", kind).iterdir())]
    return [name for name in names if name not in ("s1", "s2")]  # Every site has the bundled problems.


def test_outside_a_contest_nothing_is_written(build):
    done = build("home")
    assert (done.status, "no contest" in done.err, Path("site").exists()) == (2, True, False)


def replace_results(text):
    for file in Path("spring/leaderboard/results").glob("*.json"):
        file.write_text(text)


MISHAPS = {
    "an empty folder": ("other", lambda: None),
    "a folder with a trial run": ("other", lambda: add_result(Path("other"), "trial", publish=False)),
    "a new contest": ("other", lambda: create_contest("other")),
    "a contest with the same problem": ("other", lambda: add_result(Path("other"), "d")),
    "a contest with one of the results": ("other", lambda: add_result(Path("other"), "a")),
    "no leaderboard": ("spring", lambda: shutil.rmtree("spring/leaderboard")),
    "no results folder": ("spring", lambda: shutil.rmtree("spring/leaderboard/results")),
    "damaged results": ("spring", lambda: replace_results("{")),
    "results of a newer judge": ("spring", lambda: replace_results('{"format": 99}')),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MISHAPS)
def test_a_site_is_left_as_it_is(built, build, name):
    folder, prepare = MISHAPS[name]
    prepare()
    assert (build(folder).status, contents()) == (2, built)


def test_a_leaderboard_that_may_not_be_read_is_named(built, build, monkeypatch):
    def refuse(store):
        raise PermissionError(13, "Permission denied", str(store.folder))

    monkeypatch.setattr("judge.results.store.Store.load_summaries", refuse)
    done = build("spring")
    assert (done.status, "leaderboard: Permission denied" in done.err, contents()) == (2, True, built)


def test_a_site_without_results_is_kept_from_another_contest_and_follows_its_own(build):
    for folder in ("spring", "autumn"):
        create_contest(folder)
        add_problem(Path(folder), folder, "format: 1\n")
    assert (build("spring").status, build("autumn").status, shown("problems")) == (0, 2, ["spring"])
    Path("spring/problems/spring").rename("spring/problems/renamed")
    assert (build("spring").status, shown("problems")) == (0, ["renamed"])


def test_a_folder_with_only_a_leaderboard_and_a_new_contest_get_a_site(build):
    create_contest("new")
    assert (build("new").status, shown()) == (0, [])
    add_result(Path("loose"), "a")
    assert (build("loose").status, shown()) == (0, ["a"])


def test_results_that_were_deleted_lose_their_pages(built, build):
    for name in "abc":
        Path(f"spring/leaderboard/results/{name}.json").unlink()
    assert (build("spring").status, shown()) == (0, [])


def test_another_clone_rebuilds_the_site(built, build):
    shutil.copytree("spring", "clone", ignore=shutil.ignore_patterns("c.json"))
    assert (build("clone").status, shown()) == (0, ["a", "b"])


def test_a_site_that_names_no_contest_is_kept_and_rebuilt(built, build):
    heading, *lines = Path("site", MANIFEST).read_text().splitlines(keepends=True)
    Path("site", MANIFEST).write_text(heading + "".join(line for line in lines if not line.startswith("#")))
    add_result(Path("other"), "d")
    add_result(Path("spring"), "e")
    assert (build("other").status, build("spring").status, shown()) == (2, 0, ["a", "b", "c", "e"])


def test_the_refusal_says_how_to_replace_the_site(built, build):
    add_result(Path("other"), "d")
    assert "delete its index.html" in build("other").err
    Path("site/index.html").unlink()
    assert (build("other").status, shown()) == (0, ["d"])


@pytest.mark.parametrize("names", [["CNAME"], [".git/HEAD"], ["CNAME", ".git/HEAD"]])
def test_a_first_build_goes_into_a_folder_that_is_prepared_for_a_host(build, names):
    add_result(Path("spring"), "a")
    for name in names:
        Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        Path("site", name).write_text("mine")
    assert (build("spring").status, shown()) == (0, ["a"])
    assert {Path("site", name).read_text() for name in names} == {"mine"}


def test_an_organisers_own_404_page_stays(built, build):
    manifest = Path("site", MANIFEST)
    manifest.write_text(manifest.read_text().replace("404.html\n", ""))
    Path("site/404.html").write_text("mine")
    assert (build("spring").status, build("spring").status, Path("site/404.html").read_text()) == (0, 0, "mine")
