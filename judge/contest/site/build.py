"""From a contest to the files of its site."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from judge.builder.cache import cache_folder
from judge.contest.site.cores import on_all_cores
from judge.contest.site.folder import site_folder
from judge.contest.site.outline import Entry, ProblemPage, outline
from judge.contest.site.pages import INDEX, Pages, static_files
from judge.results.standings import standings
from judge.results.store import Store
from judge.workspace.contest import Contest


@dataclass(frozen=True)
class Built:
    index: Path
    problems: int
    results: int
    left_out: int
    """How many local results it does not show."""
    skipped: list[str]
    """Each file that could not be read, with the reason."""


def build_site(contest: Contest, out: Path, with_local: bool = False) -> Built:
    settings, store = contest.settings(), Store(contest.leaderboard, cache_folder())
    stored = store.load()
    store.update_index()
    site = outline(contest, settings, standings(stored.published, stored.local if with_local else [], settings))
    pages, static = Pages(site), static_files()
    with site_folder(out, {INDEX, *static, *(page.path for page in site.problems), *site.entry_paths}) as write:
        for path, content in static.items():
            write(path, content)

        def write_entry(problem: ProblemPage, entry: Entry) -> None:
            # Without a hash, the store would read every entry that it has.
            sources = store.sources(entry.result, entry.row.published) if entry.result.entry_hash else None
            write(entry.path, pages.entry(problem, entry, sources))

        on_all_cores([partial(write_entry, problem, entry) for problem in site.problems for entry in problem.entries])
        for problem in site.problems:
            write(problem.path, pages.problem(problem))
        write(INDEX, pages.index())
    return Built(
        index=out / INDEX,
        problems=len(site.problems),
        results=len(site.entry_paths),
        left_out=0 if with_local else len(stored.local),
        skipped=stored.skipped + [page.text.fault for page in site.problems if page.text.fault],
    )
