"""Implements `judge board` for a batch's folder. Importing this file loads pandas."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import click
import pandas as pd

from judge.batch.entry_table import records, results_of
from judge.batch.report import Comparison, Report, Run
from judge.batch.summary import csv_text
from judge.batch.wording import remarks
from judge.cli.batch_tables import print_comparison
from judge.cli.board_output import print_csv
from judge.cli.output import print_json
from judge.common.codec import encode


def show_batch_board(
    folder: str | os.PathLike[str],
    *,
    problems: str | Iterable[str] = (),
    form: str = "table",
    every_run: bool = False,
    only_overall: bool = False,
    author: str = "",
    device: str = "",
    verdict: str = "",
) -> None:
    """Prints a batch's runs side by side. The keywords are the options of `judge board` that apply to a batch.

    - `problems`: `--problems LIST`, which `judge.cli.batch.problems_option` defines. Only these are scored.
    - `form`: `--format`, which is table, csv, json or markdown. `--json` is json.
    - `every_run`: `--all`, which adds a table of every entry. CSV and JSON always hold every entry.
    - `only_overall`: `--overall`, which shows only the scores.
    - `author`: `--author`, which shows only the run of that name.
    - `device`: `--device`, which shows only the devices whose name holds the text.
    - `verdict`: `--verdict`, checked and in lower case, which lists only the entries with it. It changes no score.

    `--published`, `--since` and `--top` mean nothing for a batch, so the caller should refuse them.
    """
    report = Report.read(folder, problems)
    comparisons = [
        each for each in _of_run(report.comparisons(), author) if device.casefold() in each.device.casefold()
    ]
    runs = [run for comparison in comparisons for run in comparison.runs]
    entries = pd.concat([report.entries.iloc[:0], *(run.entries for run in runs)]).sort_index()
    if verdict:
        entries = entries[entries["verdict"] == verdict]
    if form == "json":
        rows = [] if only_overall else records(results_of(entries))
        print_json({"rule": report.rule, "scores": [_score_record(run) for run in runs], "rows": rows})
    elif form == "csv":
        print_csv(csv_text(_score_table(runs) if only_overall else results_of(entries)))
    elif not comparisons:
        click.echo("No results match." if report.runs else "The batch has no results yet.")
    else:
        for remark in remarks(report):
            click.echo(f"{remark}\n")
        for comparison in comparisons:
            listed = entries if every_run or verdict else None
            print_comparison(comparison, form == "markdown", only_overall, listed)


def _of_run(comparisons: list[Comparison], name: str) -> list[Comparison]:
    """Keeps only the run of that name, if one is given."""
    narrowed = (
        replace(each, runs=[run for run in each.runs if name.casefold() in ("", run.name.casefold())])
        for each in comparisons
    )
    return [each for each in narrowed if each.runs]


def _score_record(run: Run) -> dict[str, Any]:
    """Gives a score as summary.json has it, but says whether it was timed, and has no speed scores if not."""
    record: dict[str, Any] = encode(run.score) | {"timed": run.timed}
    for name in ("fast_p", "strict_fast_p"):
        if record[name] and not run.timed:
            record[name] = {p: share if p == "0" else None for p, share in record[name].items()}
    return record


def _score_table(runs: list[Run]) -> pd.DataFrame:
    """Gives a row for each run, with a column for each of its figures."""
    scores = [_score_record(run) for run in runs]
    plain = ["device", "run", "level", "problems", "samples", "timed", "geometric_mean_speedup"]
    parts = [pd.DataFrame(scores, columns=plain, dtype=object)]
    for name, prefix in (("fast_p", "fast_"), ("strict_fast_p", "strict_fast_"), ("pass_at_k", "pass_at_")):
        parts.append(pd.DataFrame([score[name] or {} for score in scores]).add_prefix(prefix))
    return pd.concat(parts, axis="columns")
