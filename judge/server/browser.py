"""The pages on which an entrant signs in, sends a file and reads its verdict."""

import base64
import hmac
import secrets
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import PureWindowsPath
from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import APIRouter, Cookie, Depends, File, Form, Query, Request, Response, UploadFile
from fastapi.responses import RedirectResponse

from judge.contest.site.highlight import Highlighter
from judge.contest.site.listings import listings
from judge.remote.api import Order
from judge.results.report import report_lines
from judge.server.orders import entry_of
from judge.server.pages import page, root_of
from judge.server.refusal import RefusalError
from judge.server.service import Service
from judge.server.tokens import Person

_COOKIE, _SIGNED_IN_FOR_S = "judge_token", 30 * 24 * 3600
_ON_A_PAGE = 50
_Token = Annotated[str, Cookie(alias=_COOKIE)]
_Field = Annotated[str, Form()]


@dataclass(frozen=True)
class _Visitor:
    person: Person
    proof: str
    """Goes into each form. Another site can make the browser send the cookie, but cannot know this."""


def browser_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/me", include_in_schema=False, dependencies=[Depends(_require_own_site)])

    def visitor(token: _Token = "") -> _Visitor | None:
        person = service.tokens.owner(token)
        return _Visitor(person, hmac.new(token.encode(), b"form", "sha256").hexdigest()) if person else None

    anyone = Depends(visitor)

    def sender(found: Annotated[_Visitor | None, anyone], proof: _Field = "") -> Person:
        if not (found and hmac.compare_digest(found.proof.encode(), proof.encode(errors="replace"))):
            raise RefusalError(HTTPStatus.FORBIDDEN, "Nothing was sent, since the form is out of date. Sign in again.")
        return found.person

    @routes.get("")
    def own_entries(
        request: Request,
        found: Annotated[_Visitor | None, anyone],
        problem: str = "",
        skip: Annotated[int, Query(ge=0, le=10**9)] = 0,
    ) -> Response:
        if not found:
            return page("sign_in.html", request, problem=problem)
        latest = service.submissions.latest(found.person.name, _ON_A_PAGE + 1, skip)
        return page(
            "own_entries.html",
            request,
            visitor=found,
            problems=service.catalog.ids(found.person),
            chosen=problem or next((each.problem for each in latest), ""),
            verdicts=service.verdicts(found.person, latest),
            key=secrets.token_hex(16),
            submissions=latest[:_ON_A_PAGE],
            older=skip + _ON_A_PAGE if len(latest) > _ON_A_PAGE else 0,
        )

    @routes.post("/sign-in")
    def sign_in(request: Request, token: _Field = "", problem: _Field = "") -> Response:
        service.person(token := token.strip())
        response = _redirect(request, f"me?problem={quote(problem)}" if problem else "me")
        is_secure = request.url.scheme == "https"
        response.set_cookie(_COOKIE, token, _SIGNED_IN_FOR_S, secure=is_secure, httponly=True, samesite="lax")
        return response

    @routes.post("/sign-out", dependencies=[Depends(sender)])
    def sign_out(request: Request) -> Response:
        response = _redirect(request, "me")
        response.delete_cookie(_COOKIE)
        return response

    @routes.post("/send")
    def send(
        request: Request,
        person: Annotated[Person, Depends(sender)],
        problem: _Field,
        key: _Field,
        entry: UploadFile,
        others: Annotated[list[UploadFile] | None, File()] = None,
        publish: Annotated[bool, Form()] = False,
    ) -> Response:
        uploads = [*(each for each in others or () if each.filename), entry]
        files = {_name_of(each): base64.b64encode(each.file.read()).decode() for each in uploads}
        # A form that is sent twice enters once. After the browser's Back button, another file must still get in.
        key = hmac.new(key.encode(), repr((problem, publish, files)).encode(), "sha256").hexdigest()
        order = Order(key=key, problem=problem, main=_name_of(entry), files=files, publish=publish)
        return _redirect(request, f"me/submissions/{service.submit(person, order).id}")

    @routes.get("/submissions/{identifier}")
    def submission(request: Request, found: Annotated[_Visitor | None, anyone], identifier: str) -> Response:
        if not found:
            return _redirect(request, "me")
        own, status = service.own(found.person, identifier), service.status(found.person, identifier)
        sources = entry_of(service.submissions.order(own)) if status.state == "done" else None
        return page(
            "submission.html",
            request,
            submission=own,
            now=status,
            report=report_lines(status.result, own.publish) if status.result else [],
            files=list(listings(sources, Highlighter())) if sources else [],
        )

    return routes


def _require_own_site(request: Request) -> None:
    """Refuses a form that a page of another site has sent, which could also sign a visitor in as someone else."""
    if request.method != "POST":
        return
    # Browsers send the first header only over HTTPS and to loopback.
    if site := request.headers.get("sec-fetch-site"):
        is_own = site in ("same-origin", "none")
    else:
        is_own = urlsplit(request.headers.get("origin", "")).netloc == request.headers.get("host")
    if not is_own:
        raise RefusalError(
            HTTPStatus.FORBIDDEN, "Nothing was sent, since the form is not on one of this server's pages."
        )


def _name_of(upload: UploadFile) -> str:
    return PureWindowsPath(upload.filename or "").name


def _redirect(request: Request, address: str) -> Response:
    return RedirectResponse(root_of(request) + address, HTTPStatus.SEE_OTHER)
