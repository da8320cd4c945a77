"""Puts the routes together, with the rules that hold for every request."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judge import __version__
from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable, shortened, size_text
from judge.remote.api import MAX_ENTRY_BYTES, PREFIX, Failure
from judge.server.api_routes import api_routes, json_response
from judge.server.browser import browser_routes
from judge.server.kernelgym import kernelgym_routes
from judge.server.live_site import LiveSite
from judge.server.pages import page
from judge.server.refusal import RefusalError
from judge.server.service import Service

_MAX_BODY = 2 * MAX_ENTRY_BYTES
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Each page holds the rest of its policy itself.
    "Content-Security-Policy": "frame-ancestors 'none'",
}
_log = logging.getLogger(__name__)


def make_app(service: Service, site: LiveSite) -> ASGIApp:
    # FastAPI's pages for the description load their scripts from another host.
    app = FastAPI(
        title="judge", version=__version__, openapi_url=f"{PREFIX}/openapi.json", docs_url=None, redoc_url=None
    )
    for routes in (api_routes(service), kernelgym_routes(service), browser_routes(service)):
        app.include_router(routes)
    app.mount("/static", StaticFiles(packages=[("judge.contest.site", "static")]))
    app.mount("/", site)
    for kind in (UsageError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _refuse)
    return _Guarded(app)


class _Guarded:
    """Refuses a large body before it is read, and gives every reply the headers that keep a browser safe."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        app, given = self._app, Headers(scope=scope)
        if "transfer-encoding" in given:
            app = _refuse(Request(scope), RefusalError(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length."))
        elif int(given.get("content-length", 0)) > _MAX_BODY:
            message = f"The request is too large. An entry may have at most {size_text(MAX_ENTRY_BYTES)}."
            app = _refuse(Request(scope), RefusalError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message))
        await app(scope, receive, send_with_headers)


def _refuse(request: Request, error: Exception) -> Response:
    status, failure = _described(error)
    retry_after_s = error.retry_after_s if isinstance(error, RefusalError) else None
    headers = {"Retry-After": str(retry_after_s)} if retry_after_s else {}
    if request.scope["path"].startswith(("/api/", "/kernelgym/")):
        return json_response(failure, status, headers)
    return page("refused.html", request, status, headers, message=failure.message)


def _described(error: Exception) -> tuple[int, Failure]:
    match error:
        case RefusalError():
            return error.status, Failure("usage", str(error))
        case ProblemError():
            return HTTPStatus.CONFLICT, Failure("invalid_problem", str(error))
        case UsageError():
            return HTTPStatus.BAD_REQUEST, Failure("usage", str(error))
        case RequestValidationError():
            first = error.errors()[0]
            place = shortened(".".join(map(str, first["loc"])), 100)
            return HTTPStatus.UNPROCESSABLE_ENTITY, Failure("usage", printable(f"{place}: {first['msg']}."))
        case HTTPException():
            return error.status_code, Failure("usage", f"{error.detail}.")
    _log.error(printable(f"A request failed: {type(error).__name__}: {error}"))
    return HTTPStatus.INTERNAL_SERVER_ERROR, Failure("judge_error", "The server failed. Its log says why.")
