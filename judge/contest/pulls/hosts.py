"""Reads pull requests from GitHub and Gitee, and posts comments and checks there."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, ClassVar

from judge.common.errors import UsageError
from judge.contest.pulls.api import Api, ApiError
from judge.contest.pulls.pull import COMMIT, MARK, Pull, earliest
from judge.problems.contest_settings import parse_time

_WORKFLOW_TOKEN, _WORKFLOW_LOGIN = "ghs_", "github-actions[bot]"


@dataclass(frozen=True)
class Comment:
    id: int
    text: str


class Host:
    API_URL: ClassVar[str]
    TOKEN_VARIABLES: ClassVar[tuple[str, ...]]
    _HEADERS: ClassVar[dict[str, str]]
    _COMMENTS: ClassVar[str]
    """The path segment under which its API keeps the comments on a pull request."""
    _MERGED: ClassVar[str]
    """The `state` filter that lists merged pull requests."""

    def __init__(self, name: str, api_url: str, tell: Callable[[str], None]) -> None:
        self._token = next(filter(None, (os.environ.get(each, "").strip() for each in self.TOKEN_VARIABLES)), "")
        if not (self._token.isascii() and self._token.isprintable()):
            raise UsageError(f"{self.TOKEN_VARIABLES[0]} holds characters that no token has.")
        self._api = Api(api_url, self._token, self._HEADERS, tell)
        self._repository = f"/repos/{name}"
        self._tell = tell

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Calls the API at a path below the repository's."""
        return self._api.call(method, self._repository + path, body)

    def require_token(self) -> None:
        if not self._token:
            raise UsageError(f"Posting needs a token in {self.TOKEN_VARIABLES[0]}. --save FILE judges without posting.")

    @cached_property
    def branch(self) -> str:
        """The repository's default branch, which holds the contest."""
        return str(self._found(self._repository, "repository")["default_branch"])

    def pull(self, number: int) -> Pull:
        return _pull(self._found(f"{self._repository}/pulls/{number}", "pull request"))

    def open_pulls(self) -> list[Pull]:
        return self._pulls("open")

    def merged_pulls(self) -> list[Pull]:
        return sorted((pull for pull in self._pulls(self._MERGED) if pull.is_merged), key=lambda pull: pull.merged_at)

    def pushes(self, pull: Pull) -> dict[str, str]:
        """Gives the date at which the host received each head. By default that is the last change, an upper bound."""
        return {pull.head: min(filter(None, [pull.updated_at, pull.merged_at]))}

    def own_comment(self, number: int) -> Comment | None:
        """Finds the bot's comment on a pull request. Anybody can write the marker, so the author is checked too."""
        if not self._token:
            return None
        for comment in self._api.pages(f"{self._repository}/{self._COMMENTS}/{number}/comments"):
            if str(comment["body"]).startswith(MARK) and _login(comment) == self._login:
                return Comment(int(comment["id"]), comment["body"])
        return None

    def set_comment(self, number: int, text_after: Callable[[str], str]) -> None:
        """Sets the bot's comment to `text_after(old)`. `old` is empty if there is none. Empty text is not posted."""
        for failures in count(1):
            known = self.own_comment(number)
            old = known.text if known else ""
            if (text := text_after(old)).strip() in ("", old.strip()):
                return
            try:
                if known:
                    self._write("PATCH", f"/{self._COMMENTS}/comments/{known.id}", {"body": text})
                else:
                    self._write("POST", f"/{self._COMMENTS}/{number}/comments", {"body": text})
                return
            except ApiError as error:
                self._api.pause_after(failures, error)

    def set_check(self, name: str, commit: str, conclusion: str, title: str, summary: str) -> None:
        """Sets a check on the commit. It does nothing on a host that has no checks."""

    @cached_property
    def _login(self) -> str:
        return self._own_login()

    def _own_login(self) -> str:
        return str(self._api.call("GET", "/user")["login"])

    def _write(self, method: str, path: str, body: object) -> None:
        self.request(method, path, body)
        time.sleep(1)  # GitHub asks for this pause between writes.

    def _found(self, path: str, what: str) -> Any:
        try:
            return self._api.call("GET", path)
        except ApiError as error:
            if error.status not in (401, 404):
                raise
            raise UsageError(f"There is no such {what}, or {self.TOKEN_VARIABLES[0]} cannot read it: {error}") from None

    def _pulls(self, state: str) -> list[Pull]:
        path = f"{self._repository}/pulls"
        return list(map(_pull, self._api.pages(path, state=state, base=self.branch, sort="created", direction="asc")))


class GitHub(Host):
    API_URL = "https://api.github.com"
    TOKEN_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
    _HEADERS: ClassVar = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    _COMMENTS, _MERGED = "issues", "closed"

    def pushes(self, pull: Pull) -> dict[str, str]:
        """Dates each push by the workflow run that it started, which keeps its date even if it never runs."""
        query = {"event": "pull_request", "branch": pull.head_branch, "actor": pull.author}
        try:
            runs = list(self._api.pages(f"{self._repository}/actions/runs", "workflow_runs", **query))
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            runs = []
        # The same commit in another pull request does not date this one.
        dated = [
            {run["head_sha"]: parse_time(run["created_at"])}
            for run in runs
            if COMMIT.fullmatch(run["head_sha"])
            and pull.head_repository in ("", (run.get("head_repository") or {}).get("full_name"))
            and parse_time(run["created_at"]) >= pull.created_at
        ]
        return earliest(super().pushes(pull), *dated)

    def set_check(self, name: str, commit: str, conclusion: str, title: str, summary: str) -> None:
        output = {"title": title, "summary": summary}
        check = {"name": name, "head_sha": commit, "status": "completed", "conclusion": conclusion, "output": output}
        for failures in count(1):
            try:
                self._write("POST", "/check-runs", check)
                return
            except ApiError as error:
                if error.status == 403:
                    self._tell("No check was set, since only a workflow with `checks: write` may set one")
                    return
                self._api.pause_after(failures, error)

    def user_id(self) -> int:
        return int(self._api.call("GET", "/user")["id"])

    def _own_login(self) -> str:
        if self._token.startswith(_WORKFLOW_TOKEN):
            return _WORKFLOW_LOGIN
        try:
            return super()._own_login()
        except ApiError as error:
            if error.status != 403:
                raise
            return _WORKFLOW_LOGIN  # Such a token is no user's.


class Gitee(Host):
    API_URL = "https://gitee.com/api/v5"
    TOKEN_VARIABLES = ("GITEE_TOKEN",)
    _HEADERS: ClassVar = {"Accept": "application/json"}
    _COMMENTS, _MERGED = "pulls", "merged"


def _login(item: Any) -> str:
    return str((item.get("user") or {}).get("login") or "ghost")


def _pull(data: Any) -> Pull:
    return Pull(
        number=int(data["number"]),
        author=_login(data),
        head=data["head"]["sha"],
        created_at=parse_time(data["created_at"]),
        updated_at=parse_time(data["updated_at"]),
        merged_at=parse_time(data["merged_at"]) if data.get("merged_at") else "",
        base_branch=data["base"]["ref"],
        base_commit=data["base"]["sha"],
        head_repository=(data["head"].get("repo") or {}).get("full_name", ""),
        head_branch=data["head"]["ref"],
    )
