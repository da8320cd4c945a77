"""Fills in the templates of an entrant's own pages."""

from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined

from judge.common.text import visible
from judge.contest.site import wording

_TEMPLATES = Environment(
    loader=ChoiceLoader([FileSystemLoader(Path(__file__).with_name("templates")), PackageLoader("judge.contest.site")]),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=lambda value: visible(value) if type(value) is str else value,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {each.__name__: each for each in (wording.clipped, wording.counted, wording.when)}


def root_of(request: Request) -> str:
    """Gives the relative address of the server's root, which a reverse proxy may have put below a path of its own."""
    return "../" * (str(request.scope["path"]).count("/") - 1) or "./"


def page(
    template: str, request: Request, status: int = 200, headers: dict[str, str] | None = None, **values: object
) -> HTMLResponse:
    text = _TEMPLATES.get_template(template).render(values, root=root_of(request))
    return HTMLResponse(text.encode(errors="backslashreplace"), status, headers)
