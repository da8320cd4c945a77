"""The routes of the judge's own API."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from judge.common.codec import encode
from judge.problems.listing import ListedProblem
from judge.remote.api import LONGEST_WAIT_S, PREFIX, Board, Failure, Order, ShownProblem, Status
from judge.server.service import Service
from judge.server.tokens import Person

_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
_REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "Refused. With 429, Retry-After says when to try again."},
    "5XX": {"model": Failure, "description": "The queue is full, or the server failed."},
}


def json_response(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(encode(body)), status, headers, "application/json")


def api_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix=PREFIX, responses=_REFUSALS)

    # Only this header counts, and never the browser's cookie, so no other site can make a request in someone's name.
    def caller(credentials: _Credentials) -> Person:
        return service.person(credentials.credentials if credentials else "")

    signed_in = Depends(caller)

    @routes.get("/problems", response_model=list[ListedProblem])
    def list_problems(person: Annotated[Person, signed_in]) -> Response:
        """Lists the problems that have opened."""
        return json_response(service.catalog.listed(person))

    @routes.get("/problem", response_model=ShownProblem)
    def show_problem(
        person: Annotated[Person, signed_in],
        name: Annotated[str, Query(alias="id")],
        server: Annotated[str, Query(max_length=500, description="The address for the prompt's command.")] = "",
    ) -> Response:
        """Gives a problem's settings and files, the latter in Base64."""
        return json_response(service.catalog.shown(name, person, server))

    @routes.get("/board", response_model=Board)
    def board(person: Annotated[Person, signed_in]) -> Response:
        """Gives the figures of all published results, and of the caller's trials."""
        return json_response(service.board(person))

    @routes.post("/submissions", response_model=Status, status_code=202)
    def submit(person: Annotated[Person, signed_in], order: Order) -> Response:
        """Queues an entry. Once this has answered, the entry gets exactly one result."""
        return json_response(service.status(person, service.submit(person, order).id), 202)

    @routes.get("/submissions/{identifier}", response_model=Status)
    async def status(
        person: Annotated[Person, signed_in],
        identifier: str,
        wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT_S, description="Seconds to wait for news.")] = 0,
        after: Annotated[int, Query(ge=0, description="How many lines of progress the caller has.")] = 0,
    ) -> Response:
        """Says how far one of the caller's own submissions has come."""
        return json_response(await service.next_status(person, identifier, wait, after))

    return routes
