"""Loads a batch's results into a pandas table, with a row for each entry and model of device."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from judge.batch.finding import Sample
from judge.batch.folder import Folder, Remarks
from judge.batch.manifest import Manifest
from judge.batch.outcomes import outcome_of
from judge.common.text import shortened
from judge.results.result import Result
from judge.results.table import workload_cells

COLUMNS = [
    "device", "run", "problem", "sample", "path", "verdict", "time_us", "reference_us", "speedup", "own_kernel",
    "rules_disagree", "message",
]  # fmt: skip
"""The columns of results.csv, before those of the workloads."""
_FOR_SCORING = ["level", "outcome", "emulated", "problem_at_fault", "entry"]
_TYPES = {
    "sample": "int64", "time_us": "float64", "reference_us": "float64", "speedup": "float64", "own_kernel": "boolean",
    "rules_disagree": "bool", "emulated": "bool", "problem_at_fault": "bool",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Entry:
    """What a row was made from. It is in the row's column `entry`."""

    model: str
    sample: Sample
    result: Result | None
    """None if this model of device has not judged the sample as it is now. It has no log and no raw timings."""


def entry_table(folder: Folder, manifest: Manifest) -> pd.DataFrame:
    """Reads the results that count. An entry without one has a row too, with no verdict."""
    rows = [_row(folder, manifest, model, sample) for model in folder.models for sample in manifest.samples]
    columns = list(max(rows, key=len, default=COLUMNS + _FOR_SCORING))  # The row with the most workloads has them all.
    table = pd.DataFrame(rows, columns=columns).astype(_TYPES)
    return table.sort_values(["device", "run", "level", "problem", "sample"], ignore_index=True)


def results_of(entries: pd.DataFrame) -> pd.DataFrame:
    """Gives the rows and columns of results.csv."""
    return entries[entries["verdict"].notna()].drop(columns=_FOR_SCORING).reset_index(drop=True)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Gives a table's rows as plain Python values, with None for an empty cell."""
    cells = table.astype(object).where(table.notna(), None)
    return [dict(zip(table.columns, row, strict=True)) for row in cells.to_numpy().tolist()]


def cell_text(text: str) -> str:
    """Spells out the bytes of a file name that is not UTF-8, which pandas may refuse."""
    return text.encode(errors="backslashreplace").decode()


def _row(folder: Folder, manifest: Manifest, model: str, sample: Sample) -> dict[str, Any]:
    result, remarks = manifest.result(folder, model, sample) or (None, Remarks())
    row = {
        "device": model,
        "run": cell_text(sample.run),
        "problem": cell_text(sample.problem),
        "sample": sample.number,
        "path": cell_text(sample.path),
        "verdict": result and result.verdict.value,
        "time_us": result and result.time_us,
        "reference_us": result and result.reference_us,
        "speedup": result and result.speedup,
        "own_kernel": remarks.ran_own_kernel,
        "rules_disagree": remarks.rules_disagree,
        "message": cell_text(shortened(result.message.partition("\n")[0], 400)) if result else "",
        "level": manifest.problems[sample.problem].level,
        "outcome": outcome_of(result),
        "emulated": result is not None and result.device.kind == "emulated",
        "problem_at_fault": remarks.problem_at_fault,
        "entry": Entry(model, sample, result and _without_bulk(result)),
    }
    return row | workload_cells(result) if result else row


def _without_bulk(result: Result) -> Result:
    # The whole batch is held in memory, so the large parts stay on disk.
    return replace(result, log="", notes=(), builds=(), measurement=None, workloads=())
