"""`judge pr`, with a stand-in for the referee wherever the verdict is not the point."""

import json
import time
from pathlib import Path

import pytest
from hosting import READER, commit, git
from markdown_it import MarkdownIt
from playing import REFERENCE, entry, published
from support import ROOT

from judge import UsageError, Verdict
from judge.contest import scoring_device
from judge.contest.pulls import location
from judge.contest.pulls.bot import Bot
from judge.contest.pulls.git import Repository
from judge.contest.pulls.pull import Memory
from judge.problems.contest_settings import parse_time
from judge.results.result import DeviceInfo
from judge.sandbox import confinement

MINE = {"submissions/affine/mine.py": entry()}
HOSTS = pytest.mark.parametrize("hosted", ["github", "gitee"], indirect=True)


@pytest.fixture
def propose(contest, run):
    git(contest, "init", "--quiet", "--initial-branch=trunk")
    commit(contest, {"submissions/affine/old.py": entry()})

    def propose(files, *options):
        git(contest, "checkout", "--quiet", "--detach", "trunk")
        commit(contest, files)
        return run("pr", "--base", "trunk", "--author", "first", *options)

    return propose


def test_offline_the_base_ref_scores_and_the_comment_is_printed(propose, contest, run):
    wrong = {"submissions/affine/a.py": entry("return x"), "submissions/affine/b.py": "class Model: pass"}
    done = propose(wrong)
    assert done.status == 1
    for part in (
        "### ❌ Rejected",
        "`submissions/affine/a.py` | **wrong_answer**",
        "submissions/affine/b.py",
        "ModelNew",
    ):
        assert part in done.out
    assert "judge-pr-" not in done.out
    (contest / "problems/affine/reference.py").write_text(REFERENCE.replace("SCALE * x + 1", "x"))
    (found,) = run("pr", "--base", "trunk", "--json").json["pull_requests"]
    assert (found["status"], found["entries"][0]["result"]["verdict"]) == ("rejected", "wrong_answer")


@pytest.mark.slow
def test_what_cannot_be_emulated_is_neutral_and_never_hides_the_gpus_verdict(hosted, monkeypatch):
    hosted.change_base({"contest.yaml": "gpu: H100"})
    cupy = (ROOT / "tests/cases/kernels/rejected/uses_cupy.py").read_text()
    number = hosted.open("first", {"submissions/affine/mine.py": cupy})
    assert hosted.pr(number, "--device", "cpu").status == 0
    assert [(check["name"], check["conclusion"]) for check in hosted.checks] == [("judge (emulated)", "neutral")]
    assert "needs a GPU" in hosted.comment(number)
    assert "This checks correctness only. Times and ranks come from `H100`." in hosted.comment(number)
    hosted.comments[0]["body"] = scored = Memory(judged=hosted.pulls[number]["head"]["sha"], scored=True).line()
    hosted.pr(number, "--device", "cpu")
    assert hosted.comment(number) == scored


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"submissions/affine/link.py": Path("../../contest.yaml")}, "link.py: it is a link"),
        ({"submissions/affine/up": Path("..")}, "up: it is a link"),
        ({"problems/new/reference.py": Path("../affine/reference.py")}, "it is a link"),
        ({"submissions/affine/.gitattributes": "* filter=x"}, "begins with a dot"),
        ({"submissions/affine/-rf.py": entry()}, "a dash"),
        ({"submissions/affine/a\\..\\b.py": entry()}, "has a \\"),
        ({"submissions/affine/a\n::error::x.py": entry()}, "cannot be printed"),
        ({"submissions/affine/\udcff.py": entry()}, "cannot be printed"),
        ({"submissions/affine/OLD.py": entry()}, "only its case or accents tell it from submissions/affine/old.py"),
        ({"submissions/affine/old.py": None}, "no merged pull request shows"),
        ({"submissions/afine/mine.py": entry()}, "Did you mean affine?"),
        ({"submissions/mine.py": entry()}, "in no problem's folder"),
        ({"problems/affine/torch.py": ""}, "affine exists"),
        ({"problems/S1/37/reference.py": REFERENCE}, "S1/37 exists"),
        ({"problems/affine/inner/reference.py": REFERENCE}, "affine exists"),
        ({"problems/AFFINE/reference.py": REFERENCE}, "differs from one only in case"),
        ({"problems/S1/reference.py": REFERENCE}, "holds another's"),
        ({"problems/new/reference.py": f'"""Mine."""\n{REFERENCE}# New.\n'}, "problems/new: it repeats affine"),
        ({"problems/new/Reference.py": REFERENCE}, "no folder with a reference.py"),
        (
            {"problems/new/reference.py": REFERENCE, "problems/new/problem.yaml": "mod: x"},
            "problems/new/problem.yaml:1",
        ),
        ({"submissions/affine/big.py": "#" * 2**22}, "larger than 2 MiB"),
        ({f"submissions/affine/{n}.py": entry() for n in range(51)}, "up to 50 entries"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_what_is_refused_is_named_and_nothing_runs(propose, referee, files, reason):
    done = propose(MINE | files)
    assert (done.status, referee.seen) == (1, [])
    assert reason in done.out
    assert not [line for line in done.out.splitlines() if line.lstrip().startswith("::")]


def test_offline_work_is_graded_after_the_deadline_by_its_time_of_receipt(propose, contest, referee):
    git(contest, "checkout", "--quiet", "trunk")
    commit(contest, {"contest.yaml": "gpu: cpu\ncloses: 2020-01-31"})
    for options in ([], ["--received", "2020-02-01 08:01+08:00"]):
        done = propose(MINE, *options)
        assert (done.status, "after the closing" in done.out, referee.seen) == (1, True, [])
    assert propose(MINE, "--received", "2020-02-01 07:59+08:00", "--publish").status == 0
    assert [each.received_at for each in published(contest)] == ["2020-01-31T23:59:00.000Z"]


def test_an_organiser_may_change_the_contest_and_the_base_still_scores(propose, contest, referee):
    git(contest, "checkout", "--quiet", "trunk")
    commit(contest, {"contest.yaml": "gpu: cpu\norganisers: First"})
    done = propose(MINE | {"contest.yaml": "closes: 2001-01-01", "submissions/affine/old.py": entry("return 0")})
    assert (done.status, [each.main for each in referee.seen]) == (0, ["mine.py"])
    assert "2 other changes play no part" in done.out


def test_an_entry_is_judged_with_its_authors_files_only_and_again_when_they_change(hosted, referee):
    uses = entry(top="import helper, planted")
    hosted.merge(hosted.open("first", {"submissions/affine/a.py": uses, "submissions/affine/helper.py": "A = 1"}))
    hosted.merge(hosted.open("second", MINE | {"submissions/affine/planted.py": "", "submissions/affine/_x.py": ""}))
    assert hosted.pr("--publish").status == 0
    assert [each.main for each in referee.seen] == ["a.py", "mine.py", "planted.py"]
    assert hosted.pr(hosted.open("FIRST", {"submissions/affine/helper.py": "A = 2"})).status == 0
    assert referee.seen[-1].files == {"a.py": uses.encode(), "helper.py": b"A = 2"}
    assert len(referee.seen) == 4


def test_a_failed_problem_takes_its_entries_with_it_and_is_not_tried_for_ever(hosted, referee):
    referee.problems = "failed"
    number = hosted.open(
        "first", {"problems/weak/reference.py": f"{REFERENCE}WEAK = 1", "submissions/weak/a.py": entry()}
    )
    hosted.merge(number)
    assert [hosted.pr("--publish").status for _ in range(2)] == [1, 0]
    assert "its problem failed the check" in hosted.comment(number)
    assert (referee.seen, published(hosted.base_folder())) == ([], [])


@pytest.mark.slow
@HOSTS
def test_an_entry_dates_from_the_push_that_brought_it(hosted, referee):
    hosted.change_base({"contest.yaml": "gpu: cpu\nopens: 2020-01-01 02:00\ncloses: 2020-01-01 20:00+08:00"})
    early = hosted.open("early", {"submissions/affine/early.py": entry("return 1")})
    late = hosted.open("late", {"submissions/affine/late.py": entry("return 2")})
    punctual = hosted.open("punctual", MINE)
    sent_at = parse_time(hosted.pulls[punctual]["updated_at"])
    hosted.pr("--open")
    assert "before the opening" in hosted.comment(early)
    while hosted.now.day == 1:
        hosted.tick()
    hosted.push(late, {"submissions/affine/late.py": entry("return 3")})
    hosted.push(punctual, MINE | {"submissions/affine/notes.txt": "Rewritten."}, start="origin/trunk")
    for number in (early, late, punctual):
        hosted.merge(number)
    assert hosted.pr("--publish").status == 1
    assert "after the closing" in hosted.comment(late)
    assert [(each.author, each.received_at) for each in published(hosted.base_folder())] == [("punctual", sent_at)]


def test_on_github_a_push_keeps_its_date_though_no_run_finished_and_lends_it_to_nobody(hosted, referee):
    placeholder = hosted.open("second", {"submissions/affine/soon.txt": ""})
    original = hosted.open("first", MINE)
    sent_at = parse_time(hosted.pulls[original]["updated_at"])
    hosted.push(placeholder, {}, start=hosted.pulls[original]["head"]["sha"])
    forged = Memory(arrivals={hosted.pulls[original]["head"]["sha"]: "2001-01-01T00:00:00.000Z"}).line()
    hosted.say(placeholder, "second", forged)
    hosted.say(original, "second", "This moves its last change.")
    thief, author = (each["entries"][0]["result"] for each in hosted.pr("--open", "--json").json["pull_requests"])
    assert (author["origin"]["received_at"], author["copy_of"]) == (sent_at, None)
    assert (thief["copy_of"]["author"], thief["copy_of"]["pull_request"]) == ("first", original)


@HOSTS
def test_paging_rate_limits_and_failures_still_leave_one_comment(hosted, referee, waits):
    number = hosted.open("first", MINE)
    for _ in range(200):
        hosted.say(number, "second", "Well done.")
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3500}
    hosted.faults += [
        ("GET .*/pulls/1$", (403, {"message": "API rate limit exceeded"}, spent), False),
        ("GET .*/pulls/1$", (429, {}, {"Retry-After": 77}), False),
        ("GET .*/contest$", (403, "403 Forbidden (Rate Limit Exceeded)", {}), False),
        ("GET .*/comments", None, False),
        ("GET .*/comments", (503, {}, {}), False),
        ("POST .*/comments", (502, {}, {}), True),
    ]
    assert hosted.pr(number).status == 0
    hosted.push(number, {"submissions/affine/more.py": entry("return 1")})
    assert hosted.pr(number).status == 0
    assert (hosted.faults, "more.py" in hosted.comment(number)) == ([], True)
    assert (3400 < waits[0] <= 3501, waits[1:3]) == (True, [77, 60])


def test_a_host_that_will_not_answer_is_named(hosted, referee):
    number = hosted.open("first", MINE)
    hosted.faults += [("GET", (500, {"message": "Broken"}, {}), False)] * 5
    tries = [hosted.pr(number), hosted.pr(number, token=READER), hosted.pr(number, token=""), hosted.pr(9)]
    causes = ["got 500: Broken", "got 403", "needs a token in GITHUB_TOKEN", "no such pull request"]
    assert [(done.status, cause in done.err) for done, cause in zip(tries, causes, strict=True)] == [
        (3, True), (3, True), (2, True), (2, True),
    ]  # fmt: skip
    assert not any("token-that" in done.err for done in tries)


def test_one_pull_request_that_cannot_be_answered_stops_no_other(hosted, referee):
    locked, other = hosted.open("first", MINE), hosted.open("second", {"submissions/affine/b.py": entry("return 1")})
    hosted.faults += [(f"POST .*/{locked}/comments", (403, {"message": "Issue is locked"}, {}), False)] * 2
    done = hosted.pr("--open")
    assert (done.status, "Issue is locked" in done.err, "Accepted" in hosted.comment(other)) == (3, True, True)


def test_hostile_text_stays_text_and_fits(hosted, referee):
    hostile = "```\n@everyone <img src=x> [a](http://a) #1\n::add-mask::x\n ##[error]x\x1b[2J | 漢" * 150
    referee.instead = {"verdict": Verdict.RUNTIME_ERROR, "message": hostile, "log": hostile, "notes": (hostile,)}
    number = hosted.open("first", {f"submissions/affine/`@all` {n}.py": entry(f"return {n}") for n in range(30)})
    done = hosted.pr(number)
    html = MarkdownIt("gfm-like", {"linkify": False}).render(hosted.comment(number).partition("-->")[2])
    assert [part for part in ("<img", "<a ", "@everyone", "@all", "\x1b") if part in html] == []
    assert html.count("<strong>runtime_error</strong>") == html.count("<pre>") == 30
    assert not [line for line in (done.out + done.err).splitlines() if line.lstrip()[:2] == "::" or "##[" in line]
    assert "##[" not in hosted.pr(number, "--json").out


def test_a_verdict_on_an_old_head_is_not_posted(hosted, referee):
    number = hosted.open("first", MINE)
    referee.meanwhile = lambda: hosted.push(number, {"submissions/affine/mine.py": entry("return 1")})
    assert (hosted.pr(number).status, hosted.comments) == (0, [])


@pytest.mark.slow
def test_merges_and_publishers_at_the_same_time_lose_and_repeat_nothing(hosted, referee, contest, tmp_path):
    numbers = [hosted.open(f"author{n}", {f"submissions/affine/{n}.py": entry(f"return {n}")}) for n in range(3)]
    hosted.merge(numbers[0])
    hosted.pr("--publish", "--save", tmp_path / "early")
    hosted.merge(numbers[1])
    hosted.pr("--publish", "--save", tmp_path / "later")
    pushes, real = [], Repository.run

    def merge_before_the_first_push(repository, *arguments, **keywords):
        if arguments[0] == "push" and not pushes:
            pushes.append(hosted.merge(numbers[2]))
        return real(repository, *arguments, **keywords)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Repository, "run", merge_before_the_first_push)
        assert [hosted.pr("--publish", "--post", tmp_path / name).status for name in ("later", "early")] == [0, 0]
    assert hosted.pr("--publish").status == 0
    assert [each.origin.pull_request for each in published(hosted.base_folder())] == numbers
    assert (hosted.work / "leaderboard/README.md").read_text().count(".py`") == 3
    assert len(list(hosted.work.glob("submissions/affine/*.py"))) == 3
    assert not (hosted.work / "leaderboard/leaderboard.csv").exists()


def test_the_judges_own_failure_is_retried_and_never_published(hosted, referee):
    number = hosted.open("first", MINE)
    referee.instead = {"verdict": Verdict.JUDGE_ERROR}
    assert [hosted.pr("--open").status for _ in range(4)] == [3, 3, 3, 0]
    hosted.merge(number)
    assert (hosted.pr("--publish").status, published(hosted.base_folder())) == (3, [])
    referee.instead = {}
    assert (hosted.pr("--publish").status, len(published(hosted.base_folder()))) == (0, 1)


@pytest.mark.parametrize(
    ("settings", "gpus", "ran_on", "cause"),
    [
        ("", ["NVIDIA H100 PCIe"], "", "names no GPU"),
        ("gpu: H100", [], "", "this machine has no GPU"),
        ("gpu: A10", ["NVIDIA A100-SXM4-40GB"], "", "this machine has NVIDIA A100"),
        ("gpu: H100", ["Tesla T4", "NVIDIA H100 PCIe"], "Tesla T4", "this ran on Tesla T4"),
        ("gpu: a100", ["NVIDIA A100-SXM4-40GB"], "NVIDIA A100-SXM4-40GB", None),
    ],
)
def test_only_the_named_gpu_publishes(propose, contest, referee, monkeypatch, settings, gpus, ran_on, cause):
    commit(contest, {"contest.yaml": settings})
    monkeypatch.setattr(scoring_device, "gpu_names", lambda: gpus)
    referee.instead = {"device": DeviceInfo("cuda", ran_on)}
    done = propose(MINE, "--publish")
    assert (done.status, len(published(contest))) == ((3, 0) if cause else (0, 1))
    assert not cause or cause in done.err


def test_a_saved_report_cannot_reach_past_its_pull_request(hosted, referee, tmp_path):
    number, file = hosted.open("first", MINE), tmp_path / "report"
    hosted.pr(number, "--save", file)
    assert [hosted.pr(*way, "--post", file).status for way in ([number + 1], ["--publish"])] == [2, 2]
    saved = file.read_text()
    result_id = json.loads(saved)["reports"][0]["entries"][0]["result"]["id"]
    for old, new in [('"mine.py"', '"../../x.py"'), (result_id, "../x"), ('"format": 1', '"format": 2'), ("{", "")]:
        file.write_text(saved.replace(old, new))
        assert hosted.pr(number, "--post", file).status == 2
    assert hosted.comments == []


def test_a_report_of_format_1_is_posted(hosted):
    hosted.open("first", MINE)
    done = hosted.pr(1, "--post", ROOT / "tests/formats/report-1.json")
    assert (done.status, hosted.checks[0]["conclusion"], "| 1 of 1 |" in done.out) == (0, "success", True)


def test_it_refuses_to_run_unconfined(propose, monkeypatch):
    monkeypatch.setattr(confinement, "isolation", lambda: confinement.NONE)
    with pytest.raises(UsageError, match="judge pr needs the sandbox"):
        list(Bot(Repository(), "cpu", False, print).between_refs("trunk", "HEAD", "", parse_time("2020-01-31"), False))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--base", "nowhere"], "nowhere names no commit"),
        (["3", "--base", "trunk"], "--base cannot go with NUMBER"),
        (["3", "--author", "me"], "go with --base"),
        (["3", "--received", "2020-01-31"], "--received goes with --base"),
        (["--base", "trunk", "--received", "01/02/2020"], "Put the year first"),
        (["--base", "trunk", "--received", "2999-01-31"], "in the future"),
        (["3"], "neither GitHub nor Gitee"),
        (["3", "--host", "gitee", "--repo", "a"], "OWNER/NAME"),
        (["3", "--host", "gitee", "--repo", "a/b", "--api-url", "ftp://127.0.0.1"], "must begin with https://"),
    ],
)
def test_wrong_usage(propose, run, arguments, cause):
    done = run("pr", *arguments)
    assert (done.status, cause in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("remote", "kind"),
    [("git@github.com:org/my.contest.git", "GitHub"), ("https://me:secret@gitee.com/org/my.contest/", "Gitee")],
)
def test_the_host_is_read_from_the_remote(propose, contest, remote, kind):
    git(contest, "remote", "add", "origin", remote)
    host = location.find_host(Repository(), "", "", "", print)
    assert (type(host).__name__, host._repository) == (kind, "/repos/org/my.contest")


def test_a_workflow_names_the_host_and_the_pull_request(hosted, referee, run, tmp_path, monkeypatch):
    number = hosted.open("first", MINE)
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": number}}))
    variables = {"REPOSITORY": "org/contest", "API_URL": hosted.url, "EVENT_PATH": tmp_path / "event", "TOKEN": READER}
    for name, value in variables.items():
        monkeypatch.setenv(f"GITHUB_{name}", str(value))
    assert run("pr", "--save", tmp_path / "report", "--json").json["pull_requests"][0]["number"] == number
    assert all(request.startswith("GET ") for request in hosted.requests)
