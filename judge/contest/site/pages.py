"""Fills in the templates."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup

from judge.common.text import visible
from judge.contest.site import wording
from judge.contest.site.bar_chart import board_bars, described, entry_bars
from judge.contest.site.boards import Entry
from judge.contest.site.commands import clone_command, run_command, unpack_command
from judge.contest.site.downloads import download_of
from judge.contest.site.folder import NOT_FOUND
from judge.contest.site.highlight import Highlighter
from judge.contest.site.holding_back import public_result
from judge.contest.site.line_links import with_line_links
from judge.contest.site.listings import Listing, listings
from judge.contest.site.outline import AuthorPage, Outline, ProblemPage
from judge.contest.site.progress_chart import progress_chart
from judge.contest.site.record_chart import record_chart
from judge.contest.site.statement import statement_html
from judge.contest.site.templating import Templates
from judge.problems.settings import DEFAULT_TOLERANCES
from judge.problems.sources import Sources
from judge.results.overall import scheme_text
from judge.results.standings import tie_text
from judge.results.workload_table import SCORES, arguments_table, figures_table, score_text

INDEX, STANDINGS = "index.html", "standings.html"
_HERE = Path(__file__).parent


def static_files() -> dict[str, bytes]:
    files = {f"static/{file.name}": file.read_bytes() for file in (_HERE / "static").iterdir()}
    # Without it, GitHub Pages would pass every page through Jekyll.
    return files | {".nojekyll": b""}


class Pages:
    def __init__(self, site: Outline) -> None:
        self._site = site
        words = (wording.clipped, wording.counted, wording.figure, wording.percent, wording.rate, wording.when)
        more_words = (described, wording.points, wording.slug, score_text, tie_text, with_line_links)
        commands = (clone_command, run_command, unpack_command)
        layouts = (board_bars, entry_bars, progress_chart, record_chart, arguments_table, figures_table)
        self._templates = Templates(filters=(*words, *more_words, *commands, *layouts))
        self._templates.filters |= {"author_link": cache(self._author_link), "author_path": self._author_path}
        self._templates.globals |= {
            "site": site,
            "contest_title": site.settings.title or "Leaderboard",
            "scheme": scheme_text(site.settings),
        }

    def index(self) -> bytes:
        return self._templates.render(INDEX, root="", introduction=statement_html(self._site.settings.introduction))

    def standings(self) -> bytes:
        return self._templates.render(STANDINGS, root="")

    def not_found(self) -> bytes:
        # A host shows this page at any address, so it cannot name a script's file.
        script = (_HERE / "templates/not_found.js").read_text("utf-8")
        return self._templates.render(
            NOT_FOUND, script=Markup(script), hash=b64encode(sha256(script.encode()).digest()).decode()
        )

    def author(self, author: AuthorPage) -> bytes:
        return self._templates.render("author.html", root="../", author=author)

    def problem(self, problem: ProblemPage) -> bytes:
        text = problem.text
        starters = [
            (label, _listings(sources, f"starter{number}-"), download_of(sources))
            for number, (label, sources) in enumerate(text.starters().items(), 1)
        ]
        return self._templates.render(
            "problem.html",
            root="../",
            problem=problem,
            statement=statement_html(text.settings.statement),
            files=_listings(text.reference),
            starters=starters,
            scores=SCORES,
            tolerances=DEFAULT_TOLERANCES,
        )

    def entry(self, entry: Entry, sources: Sources | None) -> bytes:
        return self._templates.render(
            "entry.html",
            root="../",
            problem=self._site.problems[entry.result.problem],
            entry=entry,
            result=public_result(entry),
            files=_listings(sources),
            download=download_of(sources) if sources else None,
        )

    def _author_path(self, name: str) -> str:
        return page.path if (page := self._site.authors.get(name.casefold())) else ""

    def _author_link(self, name: str, root: str = "../") -> Markup:
        """Links a name to its author's page. The author of a copy's original may have no result, and so no page."""
        shown, path = visible(wording.clipped(name)) or "unnamed", self._author_path(name)
        return Markup('<a href="{}{}">{}</a>').format(root, path, shown) if path else Markup.escape(shown)


def _listings(sources: Sources | None, prefix: str = "") -> list[Listing]:
    return list(listings(sources, Highlighter(), prefix)) if sources else []
