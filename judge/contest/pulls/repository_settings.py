"""Checks the settings that a contest needs of its repository on GitHub, and sets those that are missing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from judge.common.errors import JudgeError
from judge.contest.pulls.api import ApiError
from judge.contest.pulls.hosts import GitHub
from judge.session.checkup import Check

_LABEL = "gpu"
_PUBLIC_FORKS = "/actions/permissions/fork-pr-contributor-approval"
_PRIVATE_FORKS = "/actions/permissions/fork-pr-workflows-private-repos"
_ENVIRONMENT, _VARIABLE = "/environments/gpu", "/actions/variables/JUDGE_RUNNER"
_GET_A_TOKEN = "Set GITHUB_TOKEN to an administrator's token, such as the one that `gh auth token` prints."


@dataclass(frozen=True)
class _Setting:
    name: str
    wanted: str
    place: str
    """Where it is under the repository's Settings."""
    is_set: bool
    set: Callable[[], object] | None = None


def check_repository(host: GitHub, needs_a_runner: bool, fix: bool) -> list[Check]:
    """Gives a check for each setting. With `fix`, it first sets what it can."""
    if not host.has_token:
        return [Check("repository", False, "not checked, for lack of a token", _GET_A_TOKEN)]
    try:
        repository = _read(host, "")
        if not repository.get("permissions", {}).get("admin"):
            return [Check("repository", False, "not checked, since the token may not read its settings", _GET_A_TOKEN)]
        actions, forks, pages = (
            _checked(each, fix) for each in (_actions(host), _forks(host, repository), _pages(host))
        )
        if not needs_a_runner:
            return [actions, forks, pages]
        reviewer = _checked(_reviewer(host), fix)
        # The variable sends strangers' code to the runner, so it is set only once both approvals are required.
        runner = [_checked(each, fix and forks.ok and reviewer.ok) for each in _runner(host)]
        return [actions, forks, pages, reviewer, *runner]
    except JudgeError as error:
        return [Check("repository", False, f"not checked: {error}")]


def _checked(setting: _Setting, fix: bool) -> Check:
    if setting.is_set:
        return Check(setting.name, True, setting.wanted)
    advice = f"See Settings, {setting.place}."
    if setting.set and fix:
        try:
            setting.set()
            return Check(setting.name, True, f"{setting.wanted} (set now)")
        except ApiError as error:
            advice = f"It could not be set: {error}. {advice}"
    elif setting.set:
        advice = f"`judge doctor --fix` sets it, or see Settings, {setting.place}."
    return Check(setting.name, False, f"missing: {setting.wanted}", advice)


def _actions(host: GitHub) -> _Setting:
    found = _read(host, "/actions/permissions")
    are_allowed = found.get("enabled", False) and found.get("allowed_actions") != "local_only"
    return _Setting("Actions", "workflows may run, and use GitHub's own actions", "Actions, General", are_allowed)


def _forks(host: GitHub, repository: dict[str, Any]) -> _Setting:
    path, wanted = _PUBLIC_FORKS, dict[str, object](approval_policy="all_external_contributors")
    if repository["private"]:
        path = _PRIVATE_FORKS
        wanted = {"run_workflows_from_fork_pull_requests": True, "require_approval_for_fork_pr_workflows": True}
        wanted |= {"send_write_tokens_to_workflows": False, "send_secrets_and_variables": False}
    is_set = wanted.items() <= _read(host, path).items()
    text = "every fork's workflows wait for approval, and get no secrets"
    return _Setting("forks", text, "Actions, General", is_set, lambda: host.request("PUT", path, wanted))


def _pages(host: GitHub) -> _Setting:
    found, wanted = _read(host, "/pages"), {"build_type": "workflow"}
    # A site that is built from a branch may be another one, so the organiser decides.
    create = None if found else lambda: host.request("POST", "/pages", wanted)
    return _Setting("Pages", "its source is GitHub Actions", "Pages", wanted.items() <= found.items(), create)


def _reviewer(host: GitHub) -> _Setting:
    rules = _read(host, _ENVIRONMENT).get("protection_rules", [])
    return _Setting(
        "environment",
        "`gpu` has a required reviewer",
        "Environments",
        any(rule["type"] == "required_reviewers" for rule in rules),
        lambda: host.request("PUT", _ENVIRONMENT, {"reviewers": [{"type": "User", "id": host.user_id()}]}),
    )


def _runner(host: GitHub) -> Iterator[_Setting]:
    label = _read(host, _VARIABLE).get("value")
    variable = {"name": "JUDGE_RUNNER", "value": _LABEL}
    yield _Setting(
        "variable",
        "JUDGE_RUNNER holds the runner's label, once forks and the environment need approval",
        "Secrets and variables, Actions, Variables",
        bool(label),
        lambda: host.request("POST", "/actions/variables", variable),
    )
    label = label or _LABEL
    runners = _read(host, "/actions/runners?per_page=100").get("runners", [])
    online = [each["name"].casefold() for one in runners if one["status"] == "online" for each in one["labels"]]
    yield _Setting("runner", f"one with the label {label} is online", "Actions, Runners", label.casefold() in online)


def _read(host: GitHub, path: str) -> dict[str, Any]:
    """Gives a setting, which is empty if it does not exist."""
    try:
        return dict(host.request("GET", path))
    except ApiError as error:
        if error.status != 404:
            raise
        return {}
