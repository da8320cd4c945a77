"""Talks to a `judge serve`."""

import base64
import json
import os
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from pathlib import PurePath
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

from judge.common.codec import decode, encode
from judge.common.errors import JudgeError, ProblemError, UsageError
from judge.common.text import printable, size_text
from judge.problems.listing import ListedProblem
from judge.problems.sources import Sources
from judge.remote import api
from judge.remote.api import Board, Failure, Order, ShownProblem, Status

T = TypeVar("T")
TOKEN_VARIABLE = "JUDGE_TOKEN"
_ADDRESS = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?", re.IGNORECASE | re.ASCII)
_ERRORS = {"usage": UsageError, "invalid_problem": ProblemError, "judge_error": JudgeError}
_FROM_A_PROXY = (502, 503, 504)
_PATIENCE_S, _PATIENCE_ONCE_SENT_S, _RETRY_EVERY_S = 2.0, 300.0, 0.5


class _NoRedirects(HTTPRedirectHandler):
    """Keeps the token from going to an address that the user did not name."""

    def redirect_request(self, *arguments: object) -> None:
        return None


class Client:
    def __init__(self, server: str) -> None:
        if not (_ADDRESS.fullmatch(server) and server.isascii()):
            raise UsageError("The server's address must be like http://127.0.0.1:8000, with no user name in it.")
        self.server = server.rstrip("/")
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip().strip("\"'")
        if not re.fullmatch(r"[\w-]+", self._token, re.ASCII):
            raise UsageError(f"Set {TOKEN_VARIABLE} to the token that the server's organiser gave you.")
        self._opener = build_opener(_NoRedirects)

    def problems(self) -> list[ListedProblem]:
        return self._ask("/problems", list[ListedProblem])

    def problem(self, name: str) -> ShownProblem:
        return self._ask("/problem?" + urlencode({"id": name, "server": self.server}, errors="replace"), ShownProblem)

    def board(self) -> Board:
        return self._ask("/board", Board)

    def judge(self, entry: Sources, progress: Callable[[str], None], **options: Any) -> Status:
        """Sends an entry, and waits for its result. `options` are the other fields of an Order."""
        require_within_limits(entry.files)
        files = {PurePath(name).as_posix(): base64.b64encode(content).decode() for name, content in entry.files.items()}
        order = Order(key=secrets.token_hex(16), main=entry.main, files=files, **options)
        status, shown, place = self._ask("/submissions", Status, order), 0, 0
        while True:
            if status.ahead and status.ahead != place:
                progress(f"Waiting in the queue, behind {status.ahead:,}")
            for line in status.progress[shown:]:
                progress(printable(line))
            shown, place = len(status.progress), status.ahead
            if status.failure:
                raise _error(status.failure)
            if status.result:
                return status
            status = self._next_status(status.id, shown)

    def _next_status(self, submission: str, shown: int) -> Status:
        path = f"/submissions/{quote(submission)}"
        try:
            return self._ask(f"{path}?wait={api.LONGEST_WAIT_S}&after={shown}", Status, None, _PATIENCE_ONCE_SENT_S)
        except JudgeError as error:
            raise JudgeError(f"{error} It has your entry. See its result at {self.server}/me{path}.") from None

    def _ask(self, path: str, reply: type[T], body: object = None, patience_s: float = _PATIENCE_S) -> T:
        """Makes a request. It tries again for `patience_s` if the connection fails, as during a restart."""
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(encode(body)).encode()
        request, deadline = Request(f"{self.server}{api.PREFIX}{path}", data, headers), None
        while True:
            try:
                with self._opener.open(request, timeout=2 * api.LONGEST_WAIT_S) as response:
                    return decode(reply, json.load(response))
            except HTTPError as error:
                with suppress(ValueError), error:
                    raise _error(decode(Failure, json.load(error))) from None
                if error.code not in _FROM_A_PROXY:
                    moved = f" It points to {error.headers['Location']}." if "Location" in error.headers else ""
                    raise UsageError(printable(f"{self.server} is no judge's server: {error}.{moved}")) from None
                cause: object = error
            except (OSError, HTTPException) as error:
                cause = getattr(error, "reason", error)
            except ValueError as error:
                raise UsageError(f"{self.server} does not answer as a judge's server does: {error}.") from None
            deadline = deadline or time.monotonic() + patience_s
            if time.monotonic() > deadline:
                raise JudgeError(f"The server at {self.server} does not answer: {cause}.")
            time.sleep(_RETRY_EVERY_S)


def require_within_limits(files: dict[str, bytes]) -> None:
    if len(files) > api.MAX_ENTRY_FILES or sum(map(len, files.values())) > api.MAX_ENTRY_BYTES:
        limit = f"{size_text(api.MAX_ENTRY_BYTES)} in {api.MAX_ENTRY_FILES} files"
        raise UsageError(f"The entry is too large for a server, which takes at most {limit}.")


def _error(failure: Failure) -> Exception:
    return _ERRORS[failure.error](printable(failure.message))
