"""What `judge doctor` says of a repository on GitHub, and what it sets there."""

import pytest
from hosting import READER, WRITER

from judge.session import checkup

FORKS = "/actions/permissions/fork-pr-contributor-approval"
PRIVATE_FORKS = "/actions/permissions/fork-pr-workflows-private-repos"
RUNNER = {"status": "online", "labels": [{"name": "self-hosted"}, {"name": "gpu"}]}
ADMINISTRATOR = "token-of-an-administrator"


class Settings(dict):
    """Those of a new public repository, as GitHub's API has them."""

    def __init__(self, otherwise):
        self[""] = {"private": False, "permissions": {"admin": True}}
        self["/actions/permissions"] = {"enabled": True, "allowed_actions": "all"}
        self[FORKS] = {"approval_policy": "first_time_contributors"}
        self["/actions/runners"] = {"runners": []}
        self._otherwise = otherwise

    def answer(self, method, path, query, token, body):
        if token != ADMINISTRATOR:
            return self._otherwise(method, path, query, token, body)
        path = path.removeprefix("/repos/org/contest")
        if method == "GET":
            found = {"id": 7} if path == "/user" else self.get(path)
            return (200, found, {}) if found else (404, {"message": "Not Found"}, {})
        if path == "/environments/gpu":
            if self[""]["private"]:
                return 422, {"message": "Please ensure the billing plan supports the required reviewers"}, {}
            body = {"protection_rules": [{"type": "required_reviewers", **body}]}
        self[f"{path}/{body['name']}" if path == "/actions/variables" else path] = body
        return 204, None, {}


@pytest.fixture
def settings(hosted, contest, monkeypatch):
    (contest / "contest.yaml").write_text("gpu: H100")
    hosted.answer = (made := Settings(hosted.answer)).answer
    monkeypatch.setattr(checkup, "examine", lambda: checkup.Checkup((), ()))
    monkeypatch.delenv("GH_TOKEN", raising=False)
    for name, value in {"REPOSITORY": "org/contest", "API_URL": hosted.url, "TOKEN": ADMINISTRATOR}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)
    return made


def missing(run, *options):
    return [check["name"] for check in run("doctor", "--json", *options).json["checks"] if not check["ok"]]


def test_what_a_new_repository_lacks_is_named_and_nothing_is_changed(settings, hosted, run):
    assert missing(run) == ["forks", "Pages", "environment", "variable", "runner"]
    assert {request.split()[0] for request in hosted.requests} == {"GET"}


def test_fixing_leaves_only_the_runner_to_add(settings, run):
    assert missing(run, "--fix") == missing(run) == ["runner"]
    assert settings[FORKS] == {"approval_policy": "all_external_contributors"}
    assert settings["/environments/gpu"]["protection_rules"][0]["reviewers"] == [{"type": "User", "id": 7}]
    settings["/actions/runners"]["runners"] = [RUNNER | {"status": "offline"}]
    assert missing(run) == ["runner"]
    settings["/actions/runners"]["runners"] = [RUNNER]
    assert missing(run) == []


def test_no_entry_is_sent_to_the_runner_where_nobody_can_approve_it(settings, run):
    settings[""]["private"] = True
    assert "billing plan" in run("doctor", "--fix").out
    assert missing(run) == ["environment", "variable", "runner"]
    assert settings[PRIVATE_FORKS]["send_secrets_and_variables"] is False


def test_a_site_from_a_branch_is_left_alone(settings, run):
    settings["/pages"] = {"build_type": "legacy"}
    assert (missing(run, "--fix"), settings["/pages"]) == (["Pages", "runner"], {"build_type": "legacy"})


@pytest.mark.parametrize("token", ["", READER, WRITER, "expired"])
def test_without_an_administrators_token_it_says_so(settings, hosted, run, token, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    assert missing(run, "--fix") == ["repository"]
    assert hosted.requests == ["GET /repos/org/contest"] * bool(token)


def test_fixing_elsewhere_is_refused(settings, run, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    assert (missing(run), run("doctor", "--fix").status) == ([], 2)
