"""Turns, limits, tokens and rosters, without a server."""

import csv
import shutil
import uuid
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

import pytest
from support import ROOT, cli

from judge import UsageError
from judge.problems.contest_settings import ContestSettings
from judge.remote.api import Failure, Order
from judge.server import limits
from judge.server.clock import now
from judge.server.database import Database
from judge.server.refusal import RefusalError
from judge.server.roster import read_roster
from judge.server.submissions import Outcome, Submissions
from judge.server.tokens import Person, Tokens


@pytest.fixture
def database():
    with closing(Database(Path.cwd())) as opened:
        yield opened


def send(queue, name, settings=None, ago=timedelta(), trusted=False, **fields):
    order = Order(key=uuid.uuid4().hex, problem="p", main="a.py", files={"a.py": ""}, **fields)
    admit = partial(limits.require_room, person=Person(name, trusted), publish=order.publish, settings=settings)
    return queue.add(name, order, now(-ago), "", admit if settings else lambda connection: None)


def serve_one(queue):
    [first] = queue.in_stage("waiting", 1)
    queue.move(first, "done")
    return first.name


def test_many_entries_of_one_person_do_not_hold_up_the_first_of_another(database):
    queue = Submissions(database)
    for _ in range(20):
        send(queue, "a")
    served = [serve_one(queue) for _ in range(3)]
    assert [queue.ahead_of(send(queue, name)) for name in "bbc"] == [0, 2, 1]
    assert "".join(served + [serve_one(queue) for _ in range(7)]) == "aaabcabaaa"


@pytest.mark.parametrize("one_is_held", [False, True])
def test_people_who_come_back_at_once_do_not_starve_one_with_many_entries(database, one_is_held):
    queue, served = Submissions(database), []
    if one_is_held:
        queue.move(send(queue, "held"), "judged")
    for name in "aaaaaabc":
        send(queue, name)
    for _ in range(12):
        served.append(name := serve_one(queue))
        if name != "a":
            send(queue, name)
    assert "".join(served) == "abc" * 4


def test_a_quota_covers_24_hours_and_not_the_judges_failures(database):
    queue, settings = Submissions(database), ContestSettings(trials_per_day=2)
    for hours in (25, 23):
        send(queue, "a", ago=timedelta(hours=hours))
    queue.move(send(queue, "a", settings), "done", Outcome(failure=Failure("judge_error", "")))
    send(queue, "a", settings)
    with pytest.raises(RefusalError, match="quota of trials is 2") as refused:
        send(queue, "a", settings)
    assert 3500 < refused.value.retry_after_s <= 3600
    assert send(queue, "a", settings, publish=True).publish
    assert send(queue, "a", settings, trusted=True).stage == "waiting"


@pytest.mark.parametrize(
    ("limit", "status", "others_may"),
    [("PER_MINUTE", 429, True), ("WAITING_FOR_ONE", 429, True), ("WAITING_IN_ALL", 503, False)],
)
def test_a_limit_says_when_to_try_again(database, monkeypatch, limit, status, others_may):
    monkeypatch.setattr(limits, limit, 2)
    sending = partial(send, queue := Submissions(database), settings=ContestSettings())
    sending("a"), sending("a")
    with pytest.raises(RefusalError, match=r"Try again in \d+ s") as refused:
        sending("a" if others_may else "b")
    assert (refused.value.status, len(queue.in_stage("waiting"))) == (status, 2)
    assert not others_may or sending("b").name == "b"


def test_only_unrecorded_trials_are_forgotten(database):
    queue = Submissions(database)
    kept, forgotten = (send(queue, "a", ago=timedelta(days=2), record=record) for record in (True, False))
    for each in (kept, forgotten, send(queue, "a")):
        queue.move(each, "done")
    assert (queue.find("a", kept.id).id, queue.find("a", forgotten.id)) == (kept.id, None)
    assert len(database.rows("SELECT id FROM contents")) == 2


def test_tokens_are_stored_hashed_and_a_name_keeps_its_spelling(database):
    tokens = Tokens(database)
    [old] = tokens.add(["Zoë  Li"]).values()
    assert (tokens.add(["zoe\u0308 li"]), tokens.owner(old)) == ({}, Person("Zoë Li", False))
    tokens.revoke(["ZOË LI"])
    [new] = tokens.add(["zoë li"], is_trusted=True).values()
    assert (tokens.owner(old), tokens.owner(new)) == (None, Person("Zoë Li", True))
    assert not any(new.encode() in file.read_bytes() for file in database.folder.iterdir())
    with pytest.raises(UsageError, match="nobody has no valid token"):
        tokens.revoke(["Zoë Li", "nobody"])
    assert tokens.owner(new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_roster_as_spreadsheets_save_it(encoding, separator):
    lines = ["sep=|", "Names, spring term", "", "id| Name ", "1|张伟", '2|"Li, =A1"', "|", ""]
    Path("class.csv").write_bytes("\r\n".join(lines).replace("|", separator).encode(encoding))
    assert read_roster(Path("class.csv"), "gbk" if encoding == "gbk" else None) == ["张伟", "Li, =A1"]


def test_a_rosters_encoding_is_never_guessed():
    Path("contest.yaml").write_text("")
    Path("class.csv").write_bytes("name\rRenée\r".encode("cp1252"))  # It is valid GBK too.
    for options, says in (((), "Save it as CSV UTF-8"), (("--encoding", "none"), "no encoding named none")):
        refused = cli("token", "add", "--roster", "class.csv", *options)
        assert (refused.returncode, says in refused.stderr) == (2, True)
    assert "\nRenée," in cli("token", "add", "--roster", "class.csv", "--encoding", "cp1252").stdout


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "the heading `name`"),
        ("a\nb\n", "the heading `name`"),
        ("name\n", "no names"),
        ("name\nLi\nli\n", "row 3: li is there twice"),
        ("A title\nid,name\n7,\n", "row 3: A name has"),
        ("name\nLi, Wei\n", "row 2: It has more cells"),
    ],
)
def test_a_bad_roster(text, says):
    Path("class.csv").write_text(text)
    with pytest.raises(UsageError, match=says):
        read_roster(Path("class.csv"))


def test_a_roster_may_grow(database):
    Path("contest.yaml").write_text("")
    for names, new in (("a", "a"), ("a\n=b", "'=b")):
        Path("class.csv").write_text(f"name\n{names}\n")
        [[name, token]] = list(csv.reader(cli("token", "add", "--roster", "class.csv").stdout.splitlines()))[1:]
        assert (name, Tokens(database).owner(token).name) == (new, new.lstrip("'"))


def test_a_database_of_format_1_opens():
    shutil.copytree(ROOT / "tests/formats/server-1", ".server")
    with closing(Database(Path.cwd())) as database:
        queue = Submissions(database)
        waiting, done = queue.latest("judge", 9)
        assert [token.name for token in Tokens(database).all()] == ["judge"]
        assert (waiting.stage, queue.order(waiting).publish, queue.outcome(done).result.verdict) == (
            ("waiting", True, "accepted")
        )
