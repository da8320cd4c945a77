"""Builds the files of a batch's site."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from judge.batch.report import Report
from judge.contest.batch_site.outline import entry_paths, sections
from judge.contest.batch_site.pages import Pages, static_files
from judge.contest.site.cores import on_all_cores
from judge.contest.site.folder import site_folder
from judge.contest.site.ownership import Owner
from judge.contest.site.pages import INDEX


@dataclass(frozen=True)
class Built:
    index: Path
    problems: int
    runs: int
    results: int
    unfinished: int
    """How many entries have no readable result, and so no page."""


def build_batch_site(report: Report, out: Path) -> Built:
    entry_pages = entry_paths(report)
    parts = sections(report, entry_pages)
    pages, static = Pages(report, parts), static_files()
    lists: dict[str, Callable[[], bytes]] = {}
    entries: dict[str, Callable[[], bytes]] = {}
    for part in parts:
        lists |= {page.path: partial(pages.problem, part, page) for page in part.problems.values()}
        lists |= {page.path: partial(pages.failures, part, page) for page in part.failures.values()}
        entries |= {row.path: partial(pages.entry, part, row) for row in part.rows.values() if row.path}
    makers = lists | entries
    with site_folder(out, {INDEX, *static, *makers}, _owner(report, {*lists, *entry_pages.values()})) as write:
        for path, content in static.items():
            write(path, content)
        on_all_cores([partial(lambda path: write(path, makers[path]()), path) for path in makers])
        write(INDEX, pages.index())
    runs = {run.score.run for run in report.runs}
    return Built(out / INDEX, report.problem_count, len(runs), len(entries), report.waiting)


def _owner(report: Report, pages: set[str]) -> Owner:
    """Identifies the batch, so that its site replaces neither another batch's nor a contest's."""
    folder = report.folder.path.resolve()
    mark = hashlib.sha256(b"batch %d %s" % (folder.stat().st_ino, os.fsencode(folder))).hexdigest()[:16]
    return Owner(root=folder, mark=mark, pages=frozenset(pages), read_all_results=bool(pages))
