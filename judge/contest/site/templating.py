"""Sets up Jinja for every page that the judge writes or serves."""

from collections.abc import Callable, Iterable, MutableMapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from judge.common.text import visible


class Templates(Environment):
    """Holds the templates of a contest's site, and those of `folders`, which may extend them."""

    def __init__(self, *folders: Path, filters: Iterable[Callable[..., object]]) -> None:
        super().__init__(
            loader=FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
            autoescape=True,
            undefined=StrictUndefined,
            finalize=_shown,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self.filters |= {each.__name__: each for each in filters}

    def render(self, template: str, /, **values: object) -> bytes:
        return self.get_template(template).render(values).encode(errors="backslashreplace")

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Jinja's own is a ChainMap, which it walks for each import on each page.
        return {**self.globals, **(d or {})}


def _shown(value: object) -> object:
    """Makes unprintable characters visible in every value that a template prints, before it is escaped."""
    return visible(value) if type(value) is str and not value.isprintable() else value
