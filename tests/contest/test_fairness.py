"""Who was first and what is whose, however pull requests are ordered, rewritten and merged."""

import pytest
from hosting import git
from playing import IN_TILES, NEW_PROBLEM, REFERENCE, entry, published
from support import ROOT

from judge import Verdict
from judge.contest.pulls import originals
from judge.problems.contest_settings import parse_time
from judge.results.result import DeviceInfo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("referee")]
KERNEL = (ROOT / "submissions/S1/softplus/plain.py").read_text()
LONG = (ROOT / "submissions/S1/37/tuned.py").read_text()
ON_GITEE = pytest.mark.parametrize("hosted", ["gitee"], indirect=True)


def files(**named):
    return {f"submissions/affine/{name}.py": text for name, text in named.items()}


def publish(hosted, *numbers):
    """Each published entry's author, file and the author that it copied."""
    for number in numbers:
        hosted.merge(number)
    hosted.pr("--publish")
    return [(each.author, each.entry, each.copy_of and each.copy_of.author) for each in published(hosted.base_folder())]


def test_a_copy_that_is_merged_first_under_the_same_name_takes_nothing_from_the_original(hosted):
    original, copy = hosted.open("first", files(a=IN_TILES)), hosted.open("second", files(a=IN_TILES))
    assert publish(hosted, copy) == [("second", "a.py", "first")]
    assert publish(hosted, original)[1:] == [("first", "a.py", None)]
    assert hosted.pr(hosted.open("second", files(a=entry()))).status == 1


def test_a_branch_on_top_of_anothers_gets_only_its_own_files(hosted):
    original = hosted.open("first", files(a=IN_TILES))
    hosted.merge(hosted.open("second", files(b=entry()), start=hosted.pulls[original]["head"]["sha"]))
    hosted.pulls[original].update(state="closed", merged_at=hosted.tick())
    assert publish(hosted) == [("second", "a.py", "first"), ("second", "b.py", None), ("first", "a.py", None)]
    assert [hosted.pr(hosted.open("first", files(**{name: KERNEL}))).status for name in "ab"] == [0, 1]


def test_an_entry_that_must_change_its_name_keeps_its_date(hosted):
    first, second = (hosted.open(f"author{n}", files(solution=entry(f"return {n}"))) for n in (1, 2))
    sent_at = parse_time(hosted.pulls[second]["updated_at"])
    publish(hosted, first)
    hosted.push(second, files(other=entry("return 2")), start="origin/trunk")
    publish(hosted, second)
    assert published(hosted.work)[1].received_at == sent_at


def test_padding_with_an_earlier_entry_of_ones_own_hides_no_copy(hosted):
    publish(hosted, hosted.open("second", files(own=IN_TILES)), hosted.open("first", files(a=KERNEL)))
    padded = hosted.open("second", files(padded=IN_TILES.replace("class ModelNew", "class Unused") + KERNEL))
    assert publish(hosted, padded)[2] == ("second", "padded.py", "first")


def test_what_has_no_rank_is_an_original_only_if_it_makes_up_half_of_the_entry(hosted):
    hosted.open("second", files(helper=KERNEL))
    large, small = hosted.open("first", files(a=KERNEL + LONG)), hosted.open("third", files(b=f"{KERNEL}# Mine.\n"))
    assert publish(hosted, large, small) == [("first", "a.py", None), ("third", "b.py", "second")]


def test_an_organisers_starter_is_everybodys(hosted):
    hosted.change_base(files(plain=KERNEL))
    numbers = [hosted.open(name, files(**{name: f"{KERNEL}# {name}\n"})) for name in ("first", "second")]
    assert [copied for _, _, copied in publish(hosted, *numbers)] == [None, None]


def test_changing_a_starter_is_refused_after_the_merge_too(hosted):
    hosted.change_base(files(plain=KERNEL))
    number = hosted.open("first", files(plain=IN_TILES))
    assert publish(hosted, number) == []
    assert "no merged pull request shows" in hosted.comment(number)


@pytest.mark.parametrize("how", ["closed", "rewritten"])
def test_an_original_stays_one_when_its_pull_request_changes(hosted, how):
    original, copy = hosted.open("first", files(a=IN_TILES)), hosted.open("second", files(b=IN_TILES))
    hosted.pr("--open")
    if how == "closed":
        hosted.pulls[original]["state"] = "closed"
        original = hosted.open("first", files(a=IN_TILES))
    else:
        hosted.push(original, files(a=KERNEL))
    assert publish(hosted, original, copy) == [("first", "a.py", None), ("second", "b.py", "first")]


def test_an_original_is_found_while_it_waits_to_be_published(hosted):
    for name in ("first", "second"):
        hosted.merge(hosted.open(name, files(**{name: f"{IN_TILES}# {name}\n"})))
    hosted.pr("--publish", 2)
    assert publish(hosted) == [("second", "second.py", "first"), ("first", "first.py", None)]


def test_a_copy_is_found_under_a_new_problem(hosted):
    publish(hosted, hosted.open("first", files(a=IN_TILES)))
    moved = hosted.open("second", NEW_PROBLEM | {"submissions/new/square/run/second.py": IN_TILES})
    assert publish(hosted, moved)[1] == ("second", "second.py", "first")


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_merged_pull_request_is_read_as_it_was_while_open(hosted, how):
    old = git(hosted.bare, "rev-parse", "trunk")
    publish(hosted, hosted.open("first", NEW_PROBLEM | files(a=IN_TILES)))
    problem = {path: text for path, text in NEW_PROBLEM.items() if path.startswith("problems/")}
    again = hosted.open("second", problem | {"submissions/new/square/b.py": entry()}, start=old)
    refused = hosted.open("second", files(a=entry("return 1"), c=entry("return 2")))
    for number in (again, refused):
        hosted.merge(number, how)
    assert publish(hosted)[2:] == [("second", "b.py", None)]
    assert published(hosted.work)[2].origin.supplied == ()
    assert "it belongs to first" in hosted.comment(refused)


def test_a_branch_that_took_in_the_base_can_be_fast_forwarded(hosted):
    first, second = hosted.open("first", files(a=entry("return 1"))), hosted.open("second", files(b=entry()))
    publish(hosted, first)
    git(hosted.work, "checkout", "--quiet", hosted.pulls[second]["head"]["sha"])
    git(hosted.work, "merge", "--quiet", "--no-edit", "origin/trunk")
    hosted.push(second, {}, start=git(hosted.work, "rev-parse", "HEAD"))
    hosted.pr(second)
    hosted.merge(second, "--ff-only")
    assert publish(hosted)[1:] == [("second", "b.py", None)]


def test_a_deleted_entrys_name_is_free_again(hosted):
    publish(hosted, hosted.open("first", files(a=entry())))
    publish(hosted, hosted.open("first", files(a=None)))
    assert publish(hosted, hosted.open("second", files(a=IN_TILES)))[1:] == [("second", "a.py", None)]


def test_an_entry_can_be_improved_before_it_is_published(hosted, referee):
    hosted.merge(hosted.open("first", files(a=entry("return 1"))))
    better, theft = (hosted.open(name, files(a=entry(f"return '{name}'"))) for name in ("first", "second"))
    assert [hosted.pr(number).status for number in (better, theft)] == [0, 1]
    referee.instead = {"verdict": Verdict.JUDGE_ERROR}
    assert publish(hosted, better) == []
    referee.instead = {}
    assert publish(hosted) == [("first", "a.py", None)] * 2


@ON_GITEE
def test_a_push_is_dated_while_others_are_judged(hosted, referee):
    for n in (1, 2):
        hosted.open(f"author{n}", files(**{f"a{n}": entry(f"return {n}")}))
    steps = iter([lambda: hosted.open("first", files(b=entry())), lambda: hosted.say(3, "second", "This is a change.")])
    referee.meanwhile = lambda: next(steps, lambda: None)()
    hosted.pr("--open")
    publish(hosted, 3)
    assert published(hosted.work)[0].received_at == parse_time(hosted.pulls[3]["created_at"])


def test_the_comment_says_when_a_changed_problem_left_entries_behind(hosted):
    publish(hosted, hosted.open("first", files(a=entry())))
    hosted.change_base({"problems/affine/reference.py": f"{REFERENCE}# A typo less.\n"})
    assert "affine has changed since 1 of its entries" in hosted.pr(hosted.open("second", files(b=IN_TILES))).out


def test_only_so_much_of_another_pull_request_is_read(hosted, monkeypatch):
    sizes, real = [], originals.fingerprint
    monkeypatch.setattr(
        originals, "fingerprint", lambda each: sizes.extend(map(len, each.files.values())) or real(each)
    )
    hosted.open("first", files(a=IN_TILES, huge="#" * 2**20))
    assert "**copy**" in hosted.pr(hosted.open("second", files(b=IN_TILES, c=KERNEL))).out
    assert sorted(sizes) == sorted([len(IN_TILES), len(KERNEL)])


def test_a_problems_own_dates_decide_what_is_judged(hosted):
    own = "problems: {affine: {closes: 2999-01-01}, S1/softplus: {opens: 2999-01-01, closes: 2999-02-01}}"
    hosted.change_base({"contest.yaml": f"gpu: cpu\ncloses: 2001-01-01\n{own}\n"})
    others = {"submissions/S1/softplus/a.py": KERNEL, "submissions/S1/37/a.py": LONG}
    number = hosted.open("first", files(mine=entry()) | others)
    assert publish(hosted, number) == [("first", "mine.py", None)]
    assert all(why in hosted.comment(number) for why in ("before the opening", "after the closing"))


def test_a_bundled_problem_that_is_turned_off_takes_no_entry(hosted):
    hosted.change_base({"contest.yaml": "gpu: cpu\nbundled_problems: false\n"})
    assert "lies in no problem's folder" in hosted.pr(hosted.open("first", {"submissions/S1/37/a.py": LONG})).out


def test_the_comment_says_when_another_model_gives_the_points(hosted, referee):
    publish(hosted, hosted.open("first", files(a=entry())))
    referee.instead = {"device": DeviceInfo("cpu", "another")}
    assert "a rank gives no points" in hosted.pr(hosted.open("second", files(b=IN_TILES))).out
