"""Results as a ranked table, and that table as CSV and Markdown."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from judge.results.result import Result

COLUMNS = [
    "problem", "device", "rank", "author", "entry", "verdict", "time_us", "time_low_us", "time_high_us",
    "reference_us", "speedup", "compiled_us", "floor_us", "device_kind", "published", "created_at", "problem_hash",
    "entry_hash", "id",
]  # fmt: skip
# Times are comparable only on one kind of device and one version of a problem.
_FIELD = ["problem", "device", "problem_hash"]


def results_table(published: Sequence[Result], local: Sequence[Result]) -> pd.DataFrame:
    """One row for each result. An entry is ranked by its first ranked run: repeats buy nothing."""
    rows = [_row(result, True) for result in published] + [_row(result, False) for result in local]
    table = pd.DataFrame(rows, columns=[*COLUMNS, "ranked"]).astype({"ranked": bool, "time_us": float})
    # A published run speaks for its entry even when a local trial came first.
    table = table.sort_values(["published", "created_at", "id"], ascending=[False, True, True])
    contenders = table[table["ranked"]].drop_duplicates([*_FIELD, "entry_hash", "author"])
    contenders = contenders.sort_values(["time_us", "created_at"])
    table["rank"] = (contenders.groupby(_FIELD).cumcount() + 1).reindex(table.index).astype("Int64")
    return table.sort_values([*_FIELD, "rank", "created_at"])[COLUMNS].reset_index(drop=True)


def _row(result: Result, published: bool) -> dict[str, object]:
    low, high = result.time_interval_us or (None, None)
    return vars(result) | {
        "device": result.device.name,
        "device_kind": result.device.kind,
        "verdict": result.verdict.value,
        "time_low_us": low,
        "time_high_us": high,
        "floor_us": result.floor and result.floor.time_us,
        "published": published,
    }


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as plain values, with None where a cell is empty."""
    return [
        {str(column): None if pd.isna(cell) else cell for column, cell in row.items()}
        for row in table.to_dict("records")
    ]


def as_csv(table: pd.DataFrame) -> str:
    # A spreadsheet would run a cell that starts like a formula.
    names = {
        name: table[name].replace(r"^([=+\-@\t\r])", r"'\1", regex=True) for name in ("problem", "author", "entry")
    }
    return table.assign(**names).to_csv(index=False, lineterminator="\n")


def as_markdown(table: pd.DataFrame) -> str:
    lines = ["# Leaderboard", "", "`judge run --publish` writes this page from the files in `results/`."]
    for (problem, device, version), field in table.dropna(subset="rank").groupby(_FIELD):
        lines += ["", f"## {_escaped(problem)} on {_escaped(device)}", "", f"Problem version `{str(version)[:8]}`.", ""]
        lines += ["| Rank | Author | Entry | Time (µs) | Reference (µs) | Speedup | torch.compile (µs) | Floor (µs) |"]
        lines += ["|--:|---|---|--:|--:|--:|--:|--:|"]
        lines += [
            f"| {row['rank']} | {_escaped(row['author'])} | {_escaped(row['entry'])} "
            f"| {row['time_us']:,.2f} | {row['reference_us']:,.2f} | {row['speedup']:.2f}x "
            f"| {_figure(row['compiled_us'])} | {_figure(row['floor_us'])} |"
            for row in records(field)
        ]
    return "\n".join(lines) + "\n"


def _figure(time_us: float | None) -> str:
    return "" if time_us is None else f"{time_us:,.2f}"


def _escaped(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~#@!])", r"\\\1", " ".join(str(text).split()))
