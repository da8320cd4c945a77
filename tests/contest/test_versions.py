"""Which version of a problem gives the points."""

from dataclasses import replace
from pathlib import Path

import pytest
from playing import REFERENCE, entry
from test_standings import PLAIN, REJECTED, results, table_of

from judge.contest import rejudging
from judge.problems.contest import Contest
from judge.problems.sources import Sources
from judge.results.overall import overall
from judge.results.result import Origin, Original
from judge.results.standings import standings
from judge.results.store import Store
from judge.scheduling.examiner import Options

NEW = {"problem_hash": "v2"}
FIRST = [("a", 100), ("b", 200)]
POINTS = [(1, "a", 1, 100), (2, "b", 1, 50)]
WITHOUT_A_RANK = {
    "rejected": REJECTED,
    "unranked": {"ranked": False},
    "copy": {"copy_of": Original("a", "a.py", "h1", 1.0)},
    "late": {"origin": Origin("2021-01-01T00:00:00.000Z")},
    "early": {"origin": Origin("2019-01-01T00:00:00.000Z")},
}


def again(day, version=NEW):
    """The entry of that day, judged again."""
    return version | {"entry_hash": f"h{day}", "rejudged": True, "origin": Origin(f"2020-01-{day:02}T00:00:00.000Z")}


@pytest.mark.parametrize("kind", WITHOUT_A_RANK)
def test_a_result_that_takes_no_rank_takes_no_points_away(kind):
    times = {"opens": "2020-01-01T00:00:00.000Z", "closes": "2020-02-01T00:00:00.000Z"}
    assert table_of([*FIRST, ("c", 1, NEW | WITHOUT_A_RANK[kind])], **times) == POINTS


@pytest.mark.parametrize(("published", "last"), [(2, NEW), (0, NEW | REJECTED), (0, NEW | {"ranked": False})])
def test_a_local_trial_takes_no_points_away(published, last):
    runs = results(*FIRST, ("c", 1, last))
    leaders = overall(standings(runs[:published], runs[published:], PLAIN), PLAIN)
    assert [(each.rank, each.author, each.solved, each.points) for each in leaders] == POINTS


def test_the_points_move_when_the_last_entry_has_been_judged_again():
    assert table_of([*FIRST, ("a", 400, again(1))]) == POINTS
    assert table_of([*FIRST, ("a", 400, again(1) | REJECTED)]) == POINTS
    assert table_of([*FIRST, ("a", 400, again(1)), ("b", 100, again(2))]) == [(1, "b", 1, 100), (2, "a", 1, 25)]
    assert table_of([*FIRST, ("a", 1, again(1) | REJECTED), ("b", 1, again(2) | REJECTED)]) == []


def test_an_interrupted_rejudge_leaves_the_points_and_the_next_one_moves_them(contest, referee, run, monkeypatch):
    monkeypatch.setattr(rejudging, "Examiner", lambda device: referee)
    problem, sources = Contest(contest).problem("affine"), Sources("", "a.py", {"a.py": entry().encode()})
    for author, time_us in FIRST:
        result = referee.judge(problem, sources, Options(author=author), None)
        result = replace(result, time_us=time_us, time_interval_us=(time_us, time_us))
        Store(contest / "leaderboard").keep(result, sources, publish=True)
    (contest / "problems/affine/reference.py").write_text(REFERENCE.replace("SCALE = 2", "SCALE = 3"))

    def points():
        return {each["author"]: each["points"] for each in run("board", "--json").json["overall"]}

    def interrupt_the_second():
        if len(referee.seen) == len(FIRST) + 2:
            raise KeyboardInterrupt

    referee.meanwhile = interrupt_the_second
    assert (run("rejudge").status, points()) == (130, {"a": 100, "b": 50})
    assert (run("rejudge").status, points()) == (0, {"a": 100, "b": 100})


def test_entries_that_had_no_rank_need_not_be_judged_again():
    assert table_of([("a", 100), ("b", 1, REJECTED), ("a", 1, again(1) | REJECTED)]) == []


def test_a_change_that_is_undone_brings_the_first_version_back():
    old = {"problem_hash": results(("a", 1))[0].problem_hash}
    changed = [*FIRST, ("a", 400, again(1)), ("b", 100, again(2))]
    assert table_of([*changed, ("a", 100, again(1, old)), ("b", 200, again(2, old))]) == POINTS


def test_a_new_entry_with_a_rank_moves_the_points_and_a_rejection_does_not_move_them_back():
    assert table_of([*FIRST, ("c", 1, NEW), ("d", 1, REJECTED)]) == [(1, "c", 1, 100)]


def test_a_version_that_gives_no_points_yet_is_not_called_earlier(run):
    for result in results(("z", 1, {"problem_hash": "v0"}), *FIRST, ("a", 400, again(2))):
        Store(Path("leaderboard")).keep(result, Sources("", "a.py", {}), publish=True)
    assert run("site", "--out", "site").status == 0
    (page,) = Path("site/problems").glob("s1-37-*")
    for text in (run("board").out, run("board", "--format", "markdown").out, page.read_text()):
        words = text.lower().replace("problem ", "").replace("`", "")
        assert [part for part in ("earlier version v0", "later version v2") if part not in words] == []
