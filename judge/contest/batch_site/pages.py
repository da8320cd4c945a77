"""Fills in the templates of a batch's site, which extend those of a contest's."""

from pathlib import Path

from judge.batch import wording
from judge.batch.finding import Sample, run_and_number
from judge.batch.outcomes import FAILURES
from judge.batch.report import Report
from judge.contest.batch_site.curves import fast_p_chart
from judge.contest.batch_site.outline import ListPage, Row, Section
from judge.contest.site import pages as contest_pages
from judge.contest.site.highlight import Highlighter
from judge.contest.site.line_links import with_line_links
from judge.contest.site.listings import listings
from judge.contest.site.templating import Templates
from judge.contest.site.wording import clipped, counted, figure, when
from judge.results.workload_table import figures_table

_HERE = Path(__file__).parent


def static_files() -> dict[str, bytes]:
    own = {f"static/{file.name}": file.read_bytes() for file in (_HERE / "static").iterdir()}
    return contest_pages.static_files() | own


def sample_name(sample: Sample) -> str:
    """Gives "sample 3" for an entry whose long file name says no more than that, and else the file's name."""
    is_numbered = run_and_number(Path(sample.path), sample.problem)[1] is not None
    return f"sample {sample.number}" if is_numbered else sample.path.removeprefix(f"{sample.problem}/")


class Pages:
    def __init__(self, report: Report, sections: list[Section]) -> None:
        self._report, self._sections = report, sections
        filters = (clipped, counted, figure, when, with_line_links, figures_table, sample_name, wording.speedup_text)
        self._templates = Templates(_HERE / "templates", filters=filters)
        self._templates.globals |= {
            "contest_title": f"Batch: {report.folder.path.resolve().name}",
            "rules": report.folder.rules,
            "meanings": FAILURES,
            "wording": wording,
        }

    def index(self) -> bytes:
        values = {"report": self._report, "sections": self._sections, "fast_p_chart": fast_p_chart}
        return self._templates.render("batch_index.html", root="", **values)

    def problem(self, section: Section, page: ListPage) -> bytes:
        return self._templates.render("batch_problem.html", root="../", section=section, page=page)

    def failures(self, section: Section, page: ListPage) -> bytes:
        return self._templates.render("batch_failures.html", root="../", section=section, page=page)

    def entry(self, section: Section, row: Row) -> bytes:
        folder, entry = self._report.folder, row.entry
        # The report holds no logs or notes. A batch that is still running may have replaced the file since.
        whole = self._report.manifest.result(folder, entry.model, entry.sample)
        sources = folder.kept_source(entry.sample)
        files = list(listings(sources, Highlighter())) if sources else []
        result = whole[0] if whole else entry.result
        return self._templates.render(
            "batch_entry.html", root="../", section=section, row=row, result=result, files=files
        )
