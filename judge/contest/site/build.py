"""Builds the files of a contest's site."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from judge.common.errors import UsageError
from judge.contest.site.boards import Entry
from judge.contest.site.cores import on_all_cores
from judge.contest.site.folder import NOT_FOUND, site_folder
from judge.contest.site.outline import outline
from judge.contest.site.ownership import Owner
from judge.contest.site.pages import INDEX, STANDINGS, Pages, static_files
from judge.problems.contest import Contest
from judge.problems.contest_settings import timestamp
from judge.results.standings import standings
from judge.results.store import Store


@dataclass(frozen=True)
class Built:
    index: Path
    problems: int
    results: int
    left_out: int
    """How many local results it does not show."""
    skipped: list[str]
    """Each file that could not be read, with the reason."""


def build_site(
    contest: Contest, out: Path, with_local: bool = False, now: datetime | None = None, is_served: bool = False
) -> Built:
    """Writes the site as it stands at the time `now`, which decides what has opened and what has closed.

    `is_served` is for the site that `judge serve` shows, which links to the server's own pages.
    """
    settings, store = contest.settings(), Store(contest.leaderboard)
    try:
        stored = store.load_summaries()
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    fields = standings(stored.published, stored.local if with_local else [], settings)
    site = outline(contest, settings, fields, timestamp(now or datetime.now(timezone.utc)), is_served)
    pages, static = Pages(site), static_files()

    def entry_page(entry: Entry) -> bytes:
        # Without a hash, the store would read every entry that it has.
        is_shown = entry.result.entry_hash and not entry.held_until
        return pages.entry(entry, store.sources(entry.result, entry.row.published) if is_shown else None)

    makers: dict[str, Callable[[], bytes]] = {
        STANDINGS: pages.standings,
        NOT_FOUND: pages.not_found,
        **{problem.path: partial(pages.problem, problem) for problem in site.problems.values()},
        **{author.path: partial(pages.author, author) for author in site.authors.values()},
        **{entry.path: partial(entry_page, entry) for entry in site.entries},
    }
    owner = Owner.of(contest, stored, {problem.path for problem in site.problems.values()})
    with site_folder(out, {INDEX, *static, *makers}, owner) as write:
        for path, content in static.items():
            write(path, content)
        on_all_cores([partial(lambda path: write(path, makers[path]()), path) for path in makers])
        write(INDEX, pages.index())
    return Built(
        index=out / INDEX,
        problems=len(site.problems),
        results=len(site.entries),
        left_out=0 if with_local else len(stored.local),
        skipped=stored.skipped + [page.text.error for page in site.problems.values() if page.text.error],
    )
