"""`judge board`."""

from itertools import groupby
from typing import Any

import click

from judge.cli.output import console, json_option, print_json, time_text
from judge.common.text import printable


@click.command()
@click.argument("problem", required=False)
@click.option("--all", "every_run", is_flag=True, help="Also show repeated, unranked and rejected runs.")
@json_option
def board(problem: str | None, every_run: bool, as_json: bool) -> None:
    """Show the leaderboard, for one problem or for all."""
    from judge.results.store import Store
    from judge.results.table import records, results_table
    from judge.workspace.contest import Contest, matching_id

    contest = Contest.find()
    stored = Store(contest.leaderboard).load()
    for skipped in stored.skipped:
        click.echo(f"Skipped {printable(skipped)}", err=True)
    rows = records(results_table(stored.published, stored.local))
    if problem is not None:
        wanted = matching_id(problem, list({row["problem"] for row in rows})) or contest.problem(problem).id
        rows = [row for row in rows if row["problem"] == wanted]
    shown = [row for row in rows if every_run or row["rank"] is not None]
    if as_json:
        print_json({"rows": shown})
        return
    _print_tables(shown)
    if not rows:
        click.echo("No results yet. `judge run PROBLEM SUBMISSION` adds one.")
    elif hidden := len(rows) - len(shown):
        click.echo(f"--all shows {hidden:,} more: repeated, unranked and rejected runs.")


def _print_tables(rows: list[dict[str, Any]]) -> None:
    from rich import box
    from rich.table import Column, Table

    for field, group in groupby(rows, lambda row: (row["problem"], row["device"], row["problem_hash"])):
        table = Table(
            Column("rank", justify="right"),
            Column("author", overflow="fold"),
            Column("entry", overflow="fold"),
            *(Column(name, justify="right", no_wrap=True) for name in ("time", "reference", "speedup", "date")),
            box=box.SIMPLE_HEAD,
        )
        for row in group:
            figures = [row["verdict"], "", ""]
            if row["time_us"] is not None:
                figures = [time_text(row["time_us"]), time_text(row["reference_us"]), f"{row['speedup']:.2f}x"]
            cells = [str(row["rank"] or ""), row["author"], row["entry"], *figures, row["created_at"][:10]]
            table.add_row(*map(printable, cells), style=None if row["rank"] else "dim")
        console().print(printable(f"{field[0]} (version {field[2][:8]}) on {field[1]}"), style="bold")
        console().print(table)
