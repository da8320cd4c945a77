"""A stored entry is found again after ordinary handling, and one that is not is reported."""

from dataclasses import replace
from pathlib import Path

import pytest
from hosting import commit, git
from playing import TIMED, entry
from support import cli

from judge.problems.sources import Sources
from judge.results.store import Store

FILES = {
    "a.py": entry(top="import helper\nNAMES = 'src', 'unix.txt', 'dos.csv', 'table.bin'").encode(),
    "helper.py": b"A = 1\nB = 2\n",
    "src/k.cu": b"// a\n// b\n",
    "unix.txt": b"1\n2\n",
    "dos.csv": b"1,2\r\n3,4\r\n",
    "table.bin": b"\0\r\n\n",
}
ENTRY = Sources("", "a.py", FILES)
WITH_AND_WITHOUT_A_LIST = pytest.mark.parametrize("listed", [True, False], ids=["listed", "as in 0.1"])


def keep(root, sources=ENTRY, listed=True):
    store = Store(Path(root, "leaderboard"))
    names = sources.names() if listed else ()
    result = replace(TIMED, problem="affine", entry=sources.main, entry_hash=sources.digest(), entry_files=names)
    store.keep(result, sources, publish=True)
    return store, result


@WITH_AND_WITHOUT_A_LIST
@pytest.mark.parametrize("stray", [".DS_Store", "src/._k.cu", "__pycache__/helper.pyc", "Thumbs.db", "a.py~", "0.py"])
def test_stray_files_are_passed_over(listed, stray, caplog):
    store, result = keep(".", listed=listed)
    Sources("", "", {stray: b"stray"}).write(store.entry_folder(result, True))
    assert (store.sources(result), caplog.text) == (ENTRY, "")


@WITH_AND_WITHOUT_A_LIST
@pytest.mark.parametrize("converts", ["committing", "cloning", "both"])
def test_line_ends_that_git_converted_are_restored(listed, converts):
    _, result = keep("first", listed=listed)
    Path("first/leaderboard/.gitattributes").unlink()
    git("first", "init", "--quiet")
    git("first", "config", "core.autocrlf", str(converts != "cloning"))
    commit("first", {})
    git(".", "clone", "--quiet", "--config", f"core.autocrlf={converts != 'committing'}", "first", "second")
    store = Store(Path("second/leaderboard"))
    folder = store.entry_folder(result, True)
    assert any((folder / name).read_bytes() != content for name, content in FILES.items())
    (folder / ".DS_Store").touch()
    assert store.sources(result) == ENTRY


def test_git_is_told_to_leave_stored_entries_alone():
    mixed = Sources("", "a.py", FILES | {"mixed.txt": b"1\r\n2\n"})
    _, result = keep("first", mixed)
    git("first", "init", "--quiet")
    git("first", "config", "core.autocrlf", "true")
    commit("first", {})
    git(".", "clone", "--quiet", "--config", "core.autocrlf=true", "first", "second")
    assert Store(Path("second/leaderboard")).sources(result) == mixed


@WITH_AND_WITHOUT_A_LIST
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("A = 3\n")], ids=["lost", "changed"])
def test_a_source_that_is_lost_or_changed_is_reported_once(listed, harm, caplog):
    store, result = keep(".", listed=listed)
    harm(store.entry_folder(result, True) / "helper.py")
    assert (store.sources(result), store.sources(result)) == (None, None)
    (warning,) = caplog.messages
    assert f"a.py by {result.author} for affine are lost or changed" in warning


@pytest.mark.slow
def test_the_site_says_on_the_terminal_which_source_is_lost(contest):
    store, result = keep(contest)
    assert "lost" not in cli("site", "--out", "site").stderr
    (store.entry_folder(result, True) / "helper.py").unlink()
    assert f"lost or changed. They belong in {store.entry_folder(result, True)}" in cli("site", "--out", "site").stderr
