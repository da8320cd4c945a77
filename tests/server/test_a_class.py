"""A class on loopback, with a real server and the real client."""

import base64
import json
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode

import pytest
from serving import Server, entry_text, make_contest, order
from support import AFFINE, ROOT, cli, start_cli, wait_until

import judge
from judge.server.clock import now

pytest.importorskip("fastapi")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("server")]

SECRET = entry_text(top="SOURCE_MARK = 1\nprint('LOG' + '_MARK')")
FORM = {"Content-Type": "application/x-www-form-urlencoded", "Sec-Fetch-Site": "same-origin"}


@pytest.fixture(scope="module")
def running(tmp_path_factory, build_cache):
    with Server(make_contest(tmp_path_factory.mktemp("class") / "course")) as server:
        yield server


@pytest.fixture
def server(running):
    configure(running, "")
    return running


def configure(server, settings):
    (server.root / "staged").write_text(f"gpu: cpu\n{settings}")
    (server.root / "staged").replace(server.root / "contest.yaml")


def as_organiser(server, monkeypatch, *arguments):
    with monkeypatch.context() as patch:
        patch.chdir(server.root)
        return cli(*arguments)


def rows(server, token):
    found = json.loads(server.cli(token, "board", "affine", "--all", "--json").stdout)["rows"]
    return {row["id"]: row for row in found}


def test_a_term(server, monkeypatch):
    configure(server, "entries_per_day: 2\ncloses: 2999-01-01")
    first, second = (as_organiser(server, monkeypatch, "token", "add", name).stdout.strip() for name in ("one", "two"))
    Path("secret.py").write_text(SECRET)
    Path("wrong.py").write_text(entry_text("2 * x", "print('LOG' + '_MARK')"))

    # A trial reads as it does here, and stays private.
    tried, here = server.cli(first, "run", "affine", "wrong.py"), cli("run", AFFINE, "wrong.py", "--device", "cpu")
    assert (tried.returncode, tried.stdout.splitlines()[:2]) == (1, here.stdout.splitlines()[:2])
    assert f"--server {server.url} --seed" in tried.stdout
    assert "Checking" in tried.stderr or "Loading" in tried.stderr
    [trial] = rows(server, first)
    assert not rows(server, second)

    # An entry has the token's name and the time of receipt.
    before = now()
    entered = json.loads(server.cli(first, "run", "affine", "secret.py", "--publish", "--json").stdout)
    assert (entered["author"], entered["ranked"], entered["log"].strip()) == ("one", True, "LOG_MARK")
    assert before <= entered["origin"]["received_at"] <= entered["created_at"]
    assert {name: row["rank"] for name, row in rows(server, second).items()} == {entered["id"]: 1}
    assert entered["id"] in as_organiser(server, monkeypatch, "board", "--format", "csv").stdout

    # The quota.
    assert server.cli(first, "run", "affine", "wrong.py", "--publish").returncode == 1
    refused = server.cli(first, "run", "affine", "secret.py", "--publish")
    assert (refused.returncode, "quota of entries is 2 in 24 hours. Try again at 2" in refused.stderr) == (2, True)
    assert 86_000 < int(server.send(first, order(publish=True)).headers["Retry-After"]) <= 86_400

    # Nobody else gets at the source or the log.
    wait_until(lambda: "wrong.py" in server.site_text())
    cookie = {"Cookie": f"judge_token={second}"}
    seen = (
        server.site_text() + server.request("/api/v1/board", second).text + server.request("/me", headers=cookie).text
    )
    for identifier in (trial, entered["id"]):
        for path, token, headers in (
            (f"/api/v1/submissions/{identifier}", second, {}),
            (f"/me/submissions/{identifier}", None, cookie),
        ):
            assert server.request(path, token, headers=headers).status == 404
        assert server.request(f"/api/v1/submissions/{identifier}").status == 401
    stored = f"leaderboard/results/{entered['id']}.json"
    for path in ("/../server.sqlite", "/%2e%2e/server.sqlite", f"/../../{stored}", f"/{stored}", "/static/../pages.py"):
        assert server.request(path).status == 404
    for mark in ("SOURCE_MARK", "LOG_MARK", trial, "base64," + base64.b64encode(SECRET.encode()).decode()):
        assert mark not in seen
    assert (
        "SOURCE_MARK"
        in server.request(f"/me/submissions/{entered['id']}", headers={"Cookie": f"judge_token={first}"}).text
    )

    # A disqualification, and its end.
    assert as_organiser(server, monkeypatch, "disqualify", entered["id"], "--reason", "not <own> work").returncode == 0
    assert rows(server, second)[entered["id"]]["why_unranked"] == "disqualified: not <own> work"
    assert ">disqualified<" in server.request("/me", headers={"Cookie": f"judge_token={first}"}).text
    wait_until(lambda: "not &lt;own&gt; work" in server.site_text())
    as_organiser(server, monkeypatch, "disqualify", entered["id"], "--undo")
    assert rows(server, second)[entered["id"]]["rank"] == 1

    # A revoked token.
    assert as_organiser(server, monkeypatch, "token", "revoke", "one").returncode == 0
    revoked = server.cli(first, "run", "affine", "secret.py")
    assert (revoked.returncode, "revoked" in revoked.stderr) == (2, True)

    # The closing ends the entries, not the trials, and shows the published sources.
    configure(server, f"closes: {now(timedelta(seconds=1))[:19]}Z")
    wait_until(lambda: "SOURCE_MARK" in server.site_text())
    late = server.cli(second, "run", "affine", "secret.py", "--publish")
    assert (late.returncode, "affine closed at" in late.stderr) == (2, True)
    assert server.cli(second, "run", "affine", "secret.py", "--timing", "quick").returncode == 0
    assert trial not in server.site_text()
    assert first not in server.log.read_text()


def test_without_a_closing_no_source_is_ever_shown(server):
    token = server.token("open-ended")
    sent = server.send(token, order(entry_text("x", "OPEN_MARK = 1"), problem="other", publish=True))
    server.finished(token, sent.json["id"])
    wait_until(lambda: "open-ended" in server.site_text())
    assert "OPEN_MARK" not in server.site_text()


def test_an_entry_reads_neither_the_queue_nor_the_hidden_tests(server):
    token = server.token("curious")
    paths = [str(server.root / name) for name in (".server/server.sqlite", "problems/other/hidden_tests.py")]
    top = f"""
for path in {paths}:
    try:
        print(open(path, "rb").read(99))
    except OSError as error:
        print(type(error).__name__)"""
    sent = server.send(
        token, order(entry_text("print(x.shape, x.max()) or 2 * x + 1", top), problem="other", timing="quick")
    )
    result = server.finished(token, sent.json["id"])["result"]
    assert (result["verdict"], result["log"].count("PermissionError")) == ("accepted", 2)
    shown = server.request("/api/v1/problem?id=other", token)
    assert shown.json["problem"]["hidden_tests"] is None
    told = result["log"] + result["message"] + shown.text + server.site_text()
    assert [mark for mark in ("31337", "424242", "HIDDEN_MARK") if mark in told] == []


def test_a_problem_that_has_not_opened_is_not_there(server):
    configure(server, "problems:\n  other: {opens: 2999-01-01}")
    token = server.token("early")
    assert "affine" in (listed := server.cli(token, "problem", "list").stdout)
    assert "other" not in listed + str(server.request("/api/v1/board", token).json["settings"])
    assert server.request("/api/v1/problem?id=other", token).status == 404
    assert server.send(token, order(problem="other")).status == 404


@pytest.mark.parametrize(
    ("changes", "status", "says"),
    [
        ({"problem": str(AFFINE)}, 404, "no open problem"),
        ({"problem": "../course/problems/affine"}, 404, "no open problem"),
        ({"problem": "", "reference": "x = 1\n"}, 403, "needs a trusted token"),
        ({"main": "../x.py", "files": {"../x.py": ""}}, 400, "relative path"),
        ({"main": "/x.py", "files": {"/x.py": ""}}, 400, "relative path"),
        ({"files": {"mine.py": "", "mine.py/x": ""}}, 400, "name of a folder"),
        ({"files": {"mine.py": "not base64"}}, 400, "Base64"),
        ({"files": {"mine.py": "A" * 1_500_000}}, 400, "at most 1 MiB"),
        ({"files": {"mine.py": ""} | {f"{number}.h": "" for number in range(100)}}, 400, "100 files"),
        ({"sandbox": False}, 422, "sandbox"),
        ({"save_failure": "x"}, 422, "save_failure"),
        ({"author": "another"}, 422, "author"),
        ({"time_limit": 9999}, 400, "at most 60 s"),
        ({"time_compiled": True}, 403, "trusted"),
        ({"publish": True, "seed": 1}, 400, "nobody knew"),
        ({"publish": True, "mode": "train"}, 400, "its mode"),
        ({"key": "\ud800"}, 400, "key"),
    ],
)
def test_refusals(server, changes, status, says, request):
    reply = server.send(server.token(f"refused {request.node.callspec.indices['changes']}"), order(**changes))
    assert (reply.status, says in reply.json["message"]) == (status, True), reply.text


def test_a_large_request_is_refused_before_it_is_read(server):
    reply = server.request("/api/v1/submissions", None, "", {"Content-Length": str(10**9)})
    assert (reply.status, "at most 1 MiB" in reply.json["message"]) == (413, True)


def test_a_retry_enters_once(server):
    token, sent = server.token("retrying"), order(timing="quick")
    assert len({server.send(token, sent).json["id"] for _ in range(3)}) == 1
    assert server.send(token, sent | {"seed": 1}).status == 409


def test_another_site_cannot_use_the_forms(server):
    token = server.token("browsing")
    cookie, signing_in = {"Cookie": f"judge_token={token}"}, urlencode({"token": token})
    plain = {"Content-Type": FORM["Content-Type"], "Origin": "http://elsewhere.invalid"}
    for headers in (FORM | {"Sec-Fetch-Site": "cross-site"}, FORM | {"Sec-Fetch-Site": "same-site"}, plain):
        assert server.request("/me/sign-in", body=signing_in, headers=headers).status == 403
    assert "HttpOnly" in server.request("/me/sign-in", body=signing_in, headers=FORM).headers["Set-Cookie"]
    assert server.request("/me/send", body="proof=guessed", headers=FORM | cookie).status == 403
    assert server.request("/api/v1/submissions", body=order(), headers=cookie).status == 401


def test_a_session_and_the_other_commands(server, monkeypatch):
    monkeypatch.setenv("JUDGE_TOKEN", token := server.token("researcher", trusted=True))
    with judge.Session(server=server.url) as session:
        own = session.evaluate(shutil.copy(AFFINE / "reference.py", "own.py"), entry_text(), timing="quick")
        both = session.evaluate_all("affine", [entry_text(), entry_text("x")], timing="quick")
        with pytest.raises(judge.ProblemError, match="defines no Model"):
            session.evaluate("import torch\n", entry_text())
        with pytest.raises(judge.UsageError, match="--author cannot go with --server"):
            session.evaluate("affine", entry_text(), author="another")
    assert [each.verdict for each in (own, *both)] == ["accepted", "accepted", "wrong_answer"]
    assert (both[0].seed, both[0].ranked) == (both[1].seed, False)
    for command in (("problem", "show", "affine"), ("problem", "prompt", "affine", "--json"), ("problem", "list")):
        here = as_organiser(server, monkeypatch, *command).stdout
        assert (
            server.cli(token, *command).stdout == here.replace("run affine", f"run --server {server.url} affine") != ""
        )
    Path("mine.py").write_text(entry_text())
    assert "needs a GPU" in server.cli(token, "profile", "affine", "mine.py").stderr
    assert "/api/v1/submissions" in server.request("/api/v1/openapi.json").json["paths"]


def test_the_client_needs_neither_torch_nor_linux(server):
    missing = ["torch", "ninja", "jinja2", "pynvml", "cuda", "fastapi", "fcntl", "resource", "pwd"]
    start = f"import signal, sys; del signal.SIGHUP; sys.modules.update(dict.fromkeys({missing}))"
    Path("mine.py").write_text(entry_text())
    environment = {"PYTHONPATH": str(ROOT), "JUDGE_TOKEN": server.token("laptop"), "JUDGE_DEBUG": "1"}
    commands = ("run affine mine.py mine.py --timing quick", "board --all", "problem list", "problem prompt affine")
    for command in (*commands, "problem show affine --json", "board --format csv", "profile affine mine.py"):
        program = [sys.executable, "-c", f"{start}; from judge.cli.main import main; main()"]
        done = subprocess.run(
            [*program, *command.split(), "--server", server.url], env=environment, capture_output=True
        )
        assert done.returncode == (2 if "profile" in command else 0), done.stderr.decode()


def test_a_copy_is_found_though_its_turn_comes_first(server, monkeypatch):
    author, other, same = server.token("author"), server.token("copier"), entry_text("x + x + 1")
    for _ in range(5):
        server.send(author, order(entry_text("x")))
    sent = {token: server.send(token, order(same, publish=True)).json["id"] for token in (author, other)}
    original, copy = (server.finished(*each)["result"] for each in sent.items())
    assert copy["created_at"] < original["created_at"]
    assert (original["copy_of"], copy["copy_of"]["author"]) == (None, "author")

    assert as_organiser(server, monkeypatch, "disqualify", original["id"], "--reason", "taken").returncode == 0
    cleared = server.finished(other, copy["id"])["result"]
    assert (cleared["copy_of"], "copy" in str(cleared["notes"]), "copy" in str(copy["notes"])) == (None, False, True)


def test_an_entrant_reads_the_result_of_a_rejudging(server, monkeypatch):
    folder = shutil.copytree(server.root / "problems/affine", server.root / "problems/changing")
    token = server.token("rejudged")
    sent = server.send(token, order(problem="changing", publish=True)).json["id"]
    assert server.finished(token, sent)["result"]["verdict"] == "accepted"
    with (folder / "reference.py").open("a") as reference:
        reference.write("\nModel.forward = lambda self, x: -x\n")
    assert "wrong_answer" in as_organiser(server, monkeypatch, "rejudge", "changing").stdout
    cookie = {"Cookie": f"judge_token={token}"}
    assert server.finished(token, sent)["result"]["verdict"] == "wrong_answer"
    assert ">wrong_answer<" in server.request("/me", headers=cookie).text
    assert "Its first verdict was accepted" in server.request(f"/me/submissions/{sent}", headers=cookie).text


def test_a_trial_takes_no_rank(server):
    token = server.token("trying")
    trial = server.finished(token, server.send(token, order(timing="quick")).json["id"])["id"]
    row = rows(server, token)[trial]
    assert (row["rank"], row["why_unranked"]) == (None, "a private trial")
    assert "trying" not in server.cli(token, "board", "--overall").stdout


def test_a_typing_error_in_the_settings_refuses_nobody(server):
    configure(server, "trials_per_day: 1")
    token = server.token("unaffected")
    server.request("/api/v1/problems", token)
    configure(server, "closes: next friday")
    assert [server.send(token, order(entry_text("x"))).status for _ in range(2)] == [202, 429]
    assert "closes must be like" in server.log.read_text()


def test_a_problem_that_is_added_during_a_typing_error_stays_closed(server):
    token = server.token("waiting")
    configure(server, "problems: {next: {open: 2999-01-01}}")
    shutil.copytree(server.root / "problems/affine", server.root / "problems/next")
    statuses = [server.request(f"/api/v1/problem?id={name}", token).status for name in ("affine", "next")]
    configure(server, "")
    assert [*statuses, server.request("/api/v1/problem?id=next", token).status] == [200, 404, 200]


def test_watch_sends_each_save(server):
    Path("mine.py").write_text(entry_text("x"))
    options = ("--watch", "--json", "--timing", "quick", "--server", server.url)
    with start_cli("run", "affine", "mine.py", *options, JUDGE_TOKEN=server.token("watching")) as process:
        try:
            verdicts = [json.loads(process.stdout.readline())["verdict"]]
            Path("mine.py").write_text(entry_text())
            verdicts.append(json.loads(process.stdout.readline())["verdict"])
        finally:
            process.kill()
    assert verdicts == ["wrong_answer", "accepted"]


def test_the_routes_of_kernelgym(server):
    base, reference = f"/kernelgym/{server.token('trainer', trusted=True)}", (AFFINE / "reference.py").read_text()
    kernels = {"right": entry_text(), "wrong": entry_text("x"), "broken": "class ModelNew(:"}
    answers = {}
    for name, kernel in kernels.items():
        task = {"task_id": name, "reference_code": reference, "kernel_code": kernel, "num_perf_trials": 100}
        answers[name] = server.request(f"{base}/evaluate", body=task).json
        assert server.request(f"{base}/status/{name}").json["status"] == "completed"
        assert server.request(f"{base}/results/{name}").json == answers[name]
    found = [(each["compiled"], each["correctness"], each["decoy_kernel"]) for each in answers.values()]
    assert found == [(True, True, True), (True, False, False), (False, False, False)]
    assert answers["right"]["speedup"] > 0 == answers["wrong"]["speedup"]
    assert server.request(f"/kernelgym/{server.token('rival', trusted=True)}/results/right").status == 404
    assert server.request("/kernelgym/judge_0/health").status == 401
    assert "judge_" not in server.log.read_text().replace("judge_error", "")


def test_an_entry_through_chromium(server, tab):
    Path("<b>mine.py").write_text(entry_text("x", "print('<script>alert(1)</script>')"))
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.goto(server.url)
    tab.get_by_role("link", name="Your entries").click()
    tab.get_by_label("token").fill(server.token("phone"))
    tab.get_by_role("button", name="Sign in").click()
    tab.get_by_label("Problem").select_option("affine")
    tab.get_by_label("Entry", exact=True).set_input_files("<b>mine.py")
    tab.get_by_role("button", name="Send a private trial").click()
    tab.get_by_text("wrong_answer").wait_for(timeout=120_000)
    assert tab.locator("h1").inner_text() == "<b>mine.py"
    assert "<script>alert(1)</script>" in tab.locator("section .message").inner_text()
    assert "ModelNew" in tab.locator(".code").inner_text()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    tab.get_by_role("link", name="Your entries").click()
    assert "wrong_answer" in tab.locator("tbody").inner_text()
    tab.get_by_role("button", name="Sign out").click()
    assert tab.locator("h1").inner_text() == "Sign in"


@pytest.mark.parametrize(("name", "text"), [("problem.yaml", "rank_pytorch: ["), ("reference.py", "import missing")])
def test_an_entry_keeps_its_date_while_its_problem_is_broken(server, name, text):
    token, file = server.token(f"patient with {name}"), server.root / "problems/affine" / name
    mended = file.read_text()
    file.write_text(text)
    try:
        sent = server.send(token, order(entry_text("x"), publish=True)).json
        trial = server.finished(token, server.send(token, order()).json["id"])
        assert trial["failure"]["error"] == "invalid_problem"
        wait_until(lambda: "Held up" in server.request(f"/api/v1/submissions/{sent['id']}", token).text)
    finally:
        file.write_text(mended)
    assert server.finished(token, sent["id"])["result"]["origin"]["received_at"] == sent["received_at"]


def test_a_second_server_and_one_without_the_sandbox_are_refused(server, monkeypatch):
    assert "Another `judge serve`" in as_organiser(server, monkeypatch, "serve", "--port", "0").stderr
    assert "needs the sandbox" in as_organiser(server, monkeypatch, "serve", "--port", "0", "--no-sandbox").stderr
