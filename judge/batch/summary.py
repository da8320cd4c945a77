"""Writes a batch's summary, its CSV table and KernelBench's files."""

from dataclasses import dataclass

import pandas as pd

from judge.authoring.foreign import Skipped
from judge.batch.entry_table import records, results_of
from judge.batch.finding import ONE_LEVEL, Found, level_of
from judge.batch.folder import FORMAT, SUMMARY, TABLE
from judge.batch.kernelbench_files import eval_results, reference_times
from judge.batch.report import Report
from judge.batch.scores import Score
from judge.common.codec import encode
from judge.results.table import BYTE_ORDER_MARK, as_csv


@dataclass(frozen=True)
class Summary:
    scores: tuple[Score, ...]
    skipped: tuple[Skipped, ...]
    rule: str
    format: int = FORMAT


def write_up(report: Report, found: Found) -> Summary:
    folder = report.folder
    for run in report.runs:
        score = run.score
        if score.level != ONE_LEVEL:
            problems = {each: file for each, file in found.problems.items() if level_of(each) == score.level}
            place = folder.of_model(score.device) / "kernelbench" / score.run / score.level
            folder.write_json(place / "eval_results.json", eval_results(run, problems))
            folder.write_json(place / "reference_times.json", reference_times(run, problems))
    summary = Summary(tuple(run.score for run in report.runs), tuple(found.skipped), report.rule)
    folder.write(folder.path / TABLE, BYTE_ORDER_MARK + csv_text(results_of(report.entries)))
    folder.write_json(folder.path / SUMMARY, encode(summary))
    return summary


def csv_text(table: pd.DataFrame) -> str:
    """Formats a table as CSV. pandas' own writer would let a spreadsheet take a name or a message for a formula."""
    return as_csv(list(table.columns), records(table))
