"""Formats standings as records, CSV and Markdown."""

import csv
import io
import re
from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import chain, groupby
from typing import Any

from judge.common import markdown
from judge.common.text import printable
from judge.problems.contest_settings import ContestSettings
from judge.problems.workloads import arguments_text
from judge.results.overall import Standing, scheme_text
from judge.results.result import Result
from judge.results.standings import Field, Row

COLUMNS = [
    "problem", "device", "rank", "author", "entry", "verdict", "time_us", "time_low_us", "time_high_us",
    "reference_us", "speedup", "compiled_us", "floor_us", "device_kind", "published", "created_at", "problem_hash",
    "entry_hash", "id", "received_at", "why_unranked",
]  # fmt: skip
_OF_A_WORKLOAD = ("arguments", "time_us", "reference_us", "speedup", "floor_us")
BYTE_ORDER_MARK = "\ufeff"
"""Begins a CSV file. Without it, a spreadsheet reads UTF-8 in the system's own code page."""
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@:])")


def _record(row: Row) -> dict[str, Any]:
    result = row.result
    cells = (
        result.problem, result.device.name, row.rank, result.author, result.entry, result.verdict.value,
        result.time_us, *(result.time_interval_us or (None, None)), result.reference_us, result.speedup,
        result.compiled_us, result.floor and result.floor.time_us, result.device.kind, row.published,
        result.created_at, result.problem_hash, result.entry_hash, result.id, result.received_at,
        row.why_unranked or None,
    )  # fmt: skip
    return dict(zip(COLUMNS, cells, strict=True)) | workload_cells(result)


def workload_cells(result: Result) -> dict[str, Any]:
    """Gives the figures of a result's workloads by column, as in `workload_2_time_us`."""
    cells: list[object] = []
    for each in result.workloads:
        floor_us = each.floor and each.floor.time_us
        cells += [arguments_text(each.arguments), each.time_us, each.reference_us, each.speedup, floor_us]
    return dict(zip(_workload_columns(len(result.workloads)), cells, strict=True))


def _workload_columns(count: int) -> list[str]:
    return [f"workload_{number}_{name}" for number in range(1, count + 1) for name in _OF_A_WORKLOAD]


def columns_of(fields: Iterable[Field]) -> list[str]:
    """Names the usual columns, and then those of as many workloads as any result has."""
    most = max((len(row.result.workloads) for field in fields for row in field.rows), default=0)
    return COLUMNS + _workload_columns(most)


def records(fields: Iterable[Field]) -> list[dict[str, Any]]:
    return [_record(row) for field in fields for row in field.rows]


def as_csv(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> str:
    return lines_as_csv(chain([columns], (map(row.get, columns) for row in rows)))


def lines_as_csv(lines: Iterable[Iterable[object]]) -> str:
    text, escaped = io.StringIO(), cache(_escaped)
    csv.writer(text).writerows([escaped(cell) if type(cell) is str else cell for cell in line] for line in lines)
    return text.getvalue().replace("\r\n", "\n")


def _escaped(cell: str) -> str:
    cell = cell if cell.isprintable() and "#" not in cell else printable(cell)
    # A spreadsheet would run a cell that starts like a formula, and some split a line at semicolons.
    return _FORMULA.sub(r"\1'", cell) if ";" in cell or not cell[:1].isalnum() else cell


def as_markdown(
    fields: Sequence[Field], overall: Sequence[Standing], settings: ContestSettings, with_points: Container[str]
) -> str:
    """Formats the overall standings and each field. `with_points` holds the devices that give points."""
    parts = []
    for device, group in groupby(overall, lambda standing: standing.device):
        rows = [[str(s.rank), markdown.code(s.author), str(s.solved), f"{s.points:.10g}"] for s in group]
        parts += [f"## Overall on {markdown.code(device)}", scheme_text(settings)]
        parts.append(markdown.table(["Rank:", "Author", "Solved:", "Points:"], rows))
    headings = ["Rank:", "Author", "Entry", "Time (µs):", "Reference (µs):", "Speedup:", "torch.compile (µs):"]
    for field in filter(lambda field: field.rows, fields):
        parts.append(f"## {markdown.code(field.problem)} on {markdown.code(field.device)}")
        which = "Problem" if field.is_current else f"{field.age.capitalize()} problem"
        remark = "" if field.is_current and field.device in with_points else " These ranks give no points."
        if not remark and (weight := settings.terms(field.problem).weight) != 1:
            remark = f" Its weight is {weight:g}."
        parts.append(f"{which} version {markdown.code(field.version[:8])}.{remark}")
        parts.append(markdown.table([*headings, "Floor (µs):"], map(_cells, field.rows)))
    return "".join(f"{part}\n\n" for part in parts).removesuffix("\n")


def _cells(row: Row) -> list[str]:
    result = row.result
    entry = markdown.code(result.entry) + (f" ({markdown.code(row.why_unranked)})" if row.why_unranked else "")
    own, reference, compiled, floor = (
        "" if time_us is None else f"{time_us:,.2f}"
        for time_us in (result.time_us, result.reference_us, result.compiled_us, result.floor and result.floor.time_us)
    )
    speedup = f"{result.speedup:.2f}x" if result.speedup else ""
    return [str(row.rank or ""), markdown.code(result.author), entry, own, reference, speedup, compiled, floor]
