"""Calls a JSON API over HTTP, with paging, rate limits and retries."""

import http.client
import json
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from email.message import Message
from itertools import count
from typing import Any
from urllib.parse import urlencode

from judge import __version__
from judge.common.errors import JudgeError
from judge.common.text import shortened

TRIES = 5
_TIMEOUT_S, _LIMITED_WAIT_S = 30, 60
_LONGEST_WAIT_S = 61 * 60
"""GitHub renews a token's requests every hour."""
_PAGE = 100


class ApiError(JudgeError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_transient(self) -> bool:
        """Says whether the same request could succeed later. The failed one may also have been carried out."""
        return self.status == 0 or self.status >= 500


class Api:
    def __init__(self, url: str, token: str, headers: Mapping[str, str], tell: Callable[[str], None]) -> None:
        self._url = url.rstrip("/")
        self._token = token
        self._headers = {"User-Agent": f"judge/{__version__}", "Content-Type": "application/json", **headers}
        self._tell = tell

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Sends a request and gives its JSON answer. A failed POST is not repeated, since it may have taken effect."""
        return self._call(method, path, body)[0]

    def pages(self, path: str, key: str = "", **query: str) -> Iterator[Any]:
        """Yields the items of every page of a list. If the answer is an object, `key` names the list in it."""
        for page in count(1):
            answer, headers = self._call("GET", f"{path}?{urlencode(query | {'per_page': _PAGE, 'page': page})}")
            items = answer[key] if key else answer
            yield from items
            # GitHub links the next page, and Gitee counts the pages.
            if (total := headers.get("total_page", "")).isdigit():
                more = page < int(total)
            else:
                more = 'rel="next"' in headers["Link"] if "Link" in headers else len(items) == _PAGE
            if not (more and items):
                return

    def pause_after(self, failures: int, error: ApiError) -> None:
        if failures >= TRIES or not error.is_transient:
            raise error
        time.sleep(2 ** (failures - 1))

    def _call(self, method: str, path: str, body: object = None) -> tuple[Any, Message]:
        request = urllib.request.Request(
            self._url + path, None if body is None else json.dumps(body).encode(), self._headers, method=method
        )
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        what = f"{method} {self._url}{path.partition('?')[0]}"
        for tries in count(1):
            try:
                with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
                    return json.loads(response.read() or "null"), response.headers
            except urllib.error.HTTPError as refusal:
                said = _error_text(refusal)
                error = ApiError(f"{what} got {refusal.code}: {said}", refusal.code)
                if (wait_s := _rate_limit_s(refusal, said, tries)) is not None:
                    if wait_s > _LONGEST_WAIT_S or tries >= TRIES:
                        raise JudgeError(f"{error}. The rate limit lasts {wait_s:.0f} s more.") from None
                    self._tell(f"Waiting {wait_s:.0f} s for the host's rate limit")
                    time.sleep(wait_s)
                    continue
            except (OSError, ValueError, http.client.HTTPException) as failure:
                error = ApiError(f"{what} failed: {failure}")
            self.pause_after(TRIES if method == "POST" else tries, error)
        raise AssertionError


def _error_text(refusal: urllib.error.HTTPError) -> str:
    text = ""
    with refusal, suppress(OSError, ValueError, LookupError, TypeError, http.client.HTTPException):
        text = refusal.read(2**16).decode(errors="replace")
        text = str(json.loads(text)["message"])
    return shortened(" ".join(text.split()), 300) or str(refusal.reason)


def _rate_limit_s(refusal: urllib.error.HTTPError, said: str, tries: int) -> float | None:
    if refusal.code not in (403, 429):
        return None
    headers = refusal.headers
    if (after := headers.get("Retry-After", "")).isdigit():
        return float(after)
    if headers.get("X-RateLimit-Remaining") == "0" and (reset := headers.get("X-RateLimit-Reset", "")).isdigit():
        return max(int(reset) - time.time(), 0) + 1
    is_limited = refusal.code == 429 or re.search("rate.?limit", said, re.IGNORECASE)
    return _LIMITED_WAIT_S * 2.0 ** (tries - 1) if is_limited else None
