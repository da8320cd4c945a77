"""Ranks, overall standings, settings and `judge board`."""

import csv
import random
from dataclasses import replace
from pathlib import Path

import pytest
from support import ROOT

from judge import UsageError, Verdict
from judge.copies.search import CopySearch
from judge.problems.contest import Contest
from judge.problems.contest_settings import ContestSettings, read_contest_settings
from judge.problems.sources import Sources, read_sources
from judge.results.overall import overall
from judge.results.result import DeviceInfo, Origin, Original, format_result, parse_result
from judge.results.standings import standings
from judge.results.store import Store
from judge.session.recorder import Recorder

RESULT = replace(parse_result((ROOT / "tests/formats/result-1.json").read_bytes()), origin=None)
REJECTED = dict.fromkeys(["time_us", "time_interval_us", "reference_us", "reference_interval_us", "speedup"])
REJECTED |= {"verdict": Verdict.WRONG_ANSWER, "ranked": False}
PLAIN = ContestSettings()


def results(*runs):
    """Each is an author, a time and perhaps other fields. They come a day apart."""
    made = []
    for day, (author, time_us, *more) in enumerate(runs, 1):
        fields = {"id": f"r{day}", "author": author, "entry_hash": f"h{day}", "floor": None, "time_us": float(time_us)}
        fields |= {
            "time_interval_us": (time_us * 0.999, time_us * 1.001),
            "created_at": f"2020-01-{day:02}T00:00:00.000Z",
        }
        made.append(replace(RESULT, **fields | dict(*more)))
    return made


def ranks(*runs, settings=PLAIN):
    return [(row.rank, row.result.id) for field in standings(results(*runs), [], settings) for row in field.ranked]


def test_close_times_share_a_rank_with_the_earlier_first():
    assert ranks(("a", 101), ("b", 100), ("c", 110), ("d", 50)) == [(1, "r4"), (2, "r1"), (2, "r2"), (4, "r3")]
    assert ranks(("a", 110, {"time_interval_us": (100.0, 120.0)}), ("b", 100)) == [(1, "r2"), (2, "r1")]
    assert ranks(("a", 4.75), ("b", 4.6)) == [(1, "r1"), (1, "r2")]


def test_a_wide_interval_buys_no_rank():
    assert ranks(("a", 300, {"time_interval_us": (100.0, 400.0)}), ("b", 100)) == [(1, "r2"), (2, "r1")]


def test_ties_do_not_chain():
    assert [rank for rank, _ in ranks(*((f"a{n}", 100 + 1.5 * n) for n in range(5)))] == [1, 1, 3, 3, 5]


def test_an_author_has_one_place_and_only_a_clear_gain_moves_it():
    assert ranks(("a", 100), ("A", 99), ("a", 120)) == [(1, "r1")]
    assert ranks(("a", 100), ("a", 98.5), ("a", 97)) == [(1, "r3")]


def test_sending_the_same_code_again_and_again_buys_nothing():
    chance = random.Random(0)
    for rival_us in (97.0, 97.5, 97.8, 98.0, 99.0):
        again = [("a", chance.uniform(99.2, 100.8)) for _ in range(25)]
        assert ranks(("b", rival_us), ("a", 100), *again) == ranks(("b", rival_us), ("a", 100))
    assert ranks(("a", 100, {"entry_hash": "h"}), ("a", 1, {"entry_hash": "h"})) == [(1, "r1")]


def test_ranks_stay_within_one_device_and_one_version():
    fields = standings(
        results(("a", 30), ("b", 90, {"device": DeviceInfo("cuda", "other")}), ("c", 80, {"problem_hash": "v2"})),
        results(("d", 9, {"problem_hash": "trial", "created_at": "2999"})),
        PLAIN,
    )
    assert sorted((field.ranked[0].result.author, field.ranked[0].rank, field.is_current) for field in fields) == [
        ("a", 1, False), ("b", 1, True), ("c", 1, True), ("d", 1, False),
    ]  # fmt: skip


def test_what_does_not_count_says_why():
    settings = ContestSettings(opens="2020-01-02T00:00:00.000Z", closes="2020-01-06T00:00:00.000Z")
    in_time = {"origin": Origin("2020-01-05T12:00:00.000Z")}
    runs = [("early", 1), ("wrong", 1, REJECTED), ("seeded", 1, {"ranked": False})]
    runs += [
        ("copy", 1, {"copy_of": Original("a", "a.py", "h", 1.0)}),
        ("a", 5),
        ("a", 6),
        ("late", 1),
        ("b", 9, in_time),
    ]
    (field,) = standings(results(*runs), [], settings)
    assert [row.rank or row.why_unranked for row in field.rows] == [
        1, 2, "before the opening", "wrong_answer", "see its notes", "a copy of a.py by a", "not the author's best",
        "after the closing",
    ]  # fmt: skip


def test_judging_again_replaces_an_entrys_result_and_keeps_its_date():
    again = {"entry_hash": "h1", "rejudged": True, "origin": Origin("2020-01-01T00:00:00.000Z")}
    assert ranks(("a", 50), ("b", 100), ("a", 100, again)) == [(1, "r3"), (1, "r2")]
    assert ranks(("a", 50), ("b", 100), ("a", 1, again | REJECTED)) == [(1, "r2")]


def test_a_local_trial_does_not_bring_back_an_entry_that_was_judged_again_and_rejected():
    same = {"entry_hash": "h"}
    trial, *published = results(("a", 50, same), ("a", 50, same), ("a", 1, same | REJECTED | {"rejudged": True}))
    (field,) = standings(published, [trial], PLAIN)
    assert field.ranked == []


def table_of(runs, **settings):
    chosen = ContestSettings(**settings)
    return [(s.rank, s.author, s.solved, s.points) for s in overall(standings(results(*runs), [], chosen), chosen)]


def test_overall_by_speed():
    other = {"problem": "other"}
    runs = [("a", 101), ("b", 100), ("c", 400), ("c", 7, other), ("d", 1, {"device": DeviceInfo("cuda", "Tesla T4")})]
    assert table_of(runs, gpu="H100") == [(1, "c", 2, 125), (2, "a", 1, 100), (2, "b", 1, 100)]
    assert table_of(runs)[-1] == (1, "d", 1, 100)


def test_overall_by_gpucodeforces_rules():
    def supplying(*what):
        return {"origin": Origin("2020-02-01T00:00:00.000Z", supplied=what)}

    runs = [("early", 9), ("later", 1), ("prompt", 9, supplying("prompt")), ("problem", 9, supplying("reference"))]
    runs += [("two", 99, {"throughput": None}), ("two", 99, {"problem": "other", "throughput": None}), ("later", 0.1)]
    runs += [("copy", 1, {"copy_of": Original("early", "a.py", "h", 1.0)})]
    assert table_of(runs, scoring="gpucodeforces") == [
        (1, "two", 2, 10), (2, "problem", 1, 14), (3, "prompt", 1, 12), (4, "early", 1, 12), (5, "later", 1, 12),
    ]  # fmt: skip


def test_settings_of_format_1_open_whole():
    Path("contest.yaml").write_bytes((ROOT / "tests/formats/contest-1.yaml").read_bytes())
    assert read_contest_settings(Path()) == ContestSettings(
        "Spring 2030", "gpucodeforces", "H100 PCIe", "2030-01-01T10:00:00.000Z", "2030-01-31T23:59:59.999Z", ("a", "b")
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scoring: fast", ":1: scoring must be speed or gpucodeforces"),
        ("title: x\nclose: 2030-01-01", ":2: unknown key 'close'. Did you mean closes?"),
        ("opens: 1/2/2030", ":1: opens must be like 2030-01-31"),
        ("opens: 2030-02-01\ncloses: 2030-01-01", ":2: closes must come after opens"),
        ("gpu: [H100, H200]", ":1: gpu must be a single value"),
        ("format: 2\nnew: 1", "Upgrade"),
    ],
)
def test_bad_settings_name_their_line(text, cause):
    Path("contest.yaml").write_text(text)
    with pytest.raises(UsageError) as raised:
        read_contest_settings(Path())
    assert cause in str(raised.value)


@pytest.fixture
def board(contest, run):
    runs = [("=cmd|x", 20), ("@b\x1b[2J", 10), ("c", 1, REJECTED), ("c", 5, {"problem": "other"})]
    for result in results(*runs, ("local", 1, {"device": DeviceInfo("cuda", "Tesla T4")})):
        Store(contest / "leaderboard").keep(result, Sources("", "a.py", {}), result.author != "local")
    (contest / "contest.yaml").unlink()
    (contest / "leaderboard/results/cut.json").write_text("{")
    return lambda *arguments: run("board", *arguments)


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ("", "r4 r2 r1 r5"),
        ("s1/37 --published --all", "r2 r1 r3"),
        ("--author C", "r4"),
        ("--device t4", "r5"),
        ("--verdict wrong_answer", "r3"),
        ("--since 2020-01-02 --device h100", "r4 r2"),
        ("--top 1 --published", "r4 r2"),
        ("--overall", ""),
    ],
)
def test_filters(board, options, ids):
    assert [row["id"] for row in board(*options.split(), "--json").json["rows"]] == ids.split()


def test_names_stay_text_in_every_format(board):
    rows = list(csv.DictReader(board("--format", "csv").out.splitlines()))
    assert [(row["rank"], row["author"]) for row in rows[1:3]] == [("1", "'@b\\x1b[2J"), ("2", "'=cmd|x")]
    assert board("--overall", "--format", "CSV").out.splitlines()[0].startswith("device,rank,author,solved,points")
    page, table = board("--format", "markdown").out, board("--all")
    assert "| 2 | `=cmd\\|x` |" in page
    assert [part for part in ("@b", "\x1b") if part in page] == []
    assert [part for part in ("Overall on", "@b\\x1b[2J", "wrong_answer") if part not in table.out] == []
    assert "cut.json: not valid JSON" in table.err
    assert [board(*wrong).status for wrong in (["--verdict", "fine"], ["--since", "May"])] == [2, 2]


def test_a_long_board_has_every_row(contest, run):
    (result,) = results(("a", 1))
    (contest / "leaderboard/local").mkdir()
    for n in range(400):
        text = format_result(replace(result, author=f"author{n}", id=str(n)))
        (contest / f"leaderboard/local/{n}.json").write_bytes(text)
    assert run("board").out.count("1.00 µs") == 400


def test_publishing_flags_a_copy_with_the_first_of_its_kind(contest, tmp_path):
    found, store = Contest(contest), Store(contest / "leaderboard")
    problem, original = found.problem("S1/37"), read_sources(ROOT / "submissions/foo.py")
    renamed = Sources("", "b.py", {"b.py": original.files["foo.py"].replace(b"pair", b"replica")})
    honest = read_sources(ROOT / "submissions/S1/37/tuned.py")
    sent = zip(
        results(("a", 9), ("b", 9), ("c", 9), ("a", 9), ("d", 9)),
        [original, renamed, renamed, renamed, honest],
        strict=True,
    )
    flagged = [
        Recorder(found, store, problem, entry, publish=True).record(replace(result, entry_hash=entry.digest())).copy_of
        for result, entry in sent
    ]
    assert [each and each.author for each in flagged] == [None, "a", "a", None, None]
    (tmp_path / "no cache").touch()
    search = CopySearch(problem, renamed)
    alike = search.among_results(store.load().published, store, tmp_path / "no cache")
    assert search.original_among(alike, "e", "2999").entry_hash == original.digest()
    search.among_results(store.load().published, store, tmp_path / "cache")
    (prints,) = tmp_path.glob("cache/fingerprints/*")
    prints.write_bytes(prints.read_bytes()[:5000])
    for _ in range(2):
        assert search.among_results(store.load().published, store, tmp_path / "cache") == alike
    assert prints.stat().st_size > 5000


def test_one_entry_kept_under_two_names_is_read_back(contest):
    store, (result,) = Store(contest / "leaderboard"), results(("a", 1))
    for name in ("a.py", "b.py"):
        entry = Sources("", name, {name: b"import k", "k.py": b""})
        result = replace(result, entry=name, entry_hash=entry.digest())
        store.keep(result, entry, publish=True)
    assert store.sources(result) == entry
    (store.entry_folder(result, True) / "k.py").write_text("changed")
    assert store.sources(result) is None
