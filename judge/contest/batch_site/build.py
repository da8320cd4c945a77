"""Builds the files of a batch's site."""

import hashlib
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from judge.batch.report import Report
from judge.contest.batch_site.outline import Row, Section, entry_paths, sections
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
    rows = [(part, row) for part in parts for row in part.rows.values() if row.path]
    lists = {page.path for part in parts for page in (*part.problems.values(), *part.failures.values())}
    paths = {INDEX, *static, *lists, *(row.path for _, row in rows)}
    with site_folder(out, paths, _owner(report, {*lists, *entry_pages.values()})) as write:
        for path, content in static.items():
            write(path, content)

        def write_entry(part: Section, row: Row) -> None:
            earlier = out / row.path
            write(row.path, pages.entry(part, row, earlier.read_text("utf-8", "replace") if earlier.is_file() else ""))

        on_all_cores([partial(write_entry, part, row) for part, row in rows])
        for part in parts:
            for page in part.problems.values():
                write(page.path, pages.problem(part, page))
            for page in part.failures.values():
                write(page.path, pages.failures(part, page))
        write(INDEX, pages.index())
    runs = {run.score.run for run in report.runs}
    return Built(out / INDEX, report.problem_count, len(runs), len(rows), sum(run.waiting for run in report.runs))


def _owner(report: Report, pages: set[str]) -> Owner:
    """Identifies the batch, so that its site replaces neither another batch's nor a contest's."""
    folder = report.folder.path.resolve()
    mark = hashlib.sha256(b"batch %d %s" % (folder.stat().st_ino, os.fsencode(folder))).hexdigest()[:16]
    return Owner(root=folder, mark=mark, pages=frozenset(pages), read_all_results=bool(pages))
