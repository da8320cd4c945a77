"""Fills in the templates of an entrant's own pages."""

from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse

from judge.contest.site import wording
from judge.contest.site.templating import Templates

_TEMPLATES = Templates(Path(__file__).with_name("templates"), filters=(wording.clipped, wording.counted, wording.when))


def root_of(request: Request) -> str:
    """Gives the relative address of the server's root, which a reverse proxy may have put below a path of its own."""
    return "../" * (str(request.scope["path"]).count("/") - 1) or "./"


def page(
    template: str, request: Request, status: int = 200, headers: dict[str, str] | None = None, **values: object
) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.render(template, root=root_of(request), **values), status, headers)
