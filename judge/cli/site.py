"""Implements `judge site`."""

import os
from pathlib import Path

import click

from judge.cli.batch import problems_option
from judge.cli.output import json_option, print_json, tell, warn_of_skipped
from judge.common.errors import UsageError
from judge.common.text import printable


@click.command()
@click.argument("folder", required=False)
@click.option(
    "--out", required=True, metavar="DIR", help="Where to write: a new or empty folder, or a site written earlier."
)
@click.option("--local", "with_local", is_flag=True, help="Also show a contest's runs that are not published.")
@problems_option
@json_option
def site(folder: str | None, out: str, with_local: bool, problems: tuple[str, ...], as_json: bool) -> None:
    """Write a contest's leaderboard, or a batch's report, as static pages.

    FOLDER is a contest, or the --out folder of `judge batch`. The default is the one that you are in. The pages work
    from disk and on any web host: open DIR/index.html.
    """
    from judge.batch.folder import is_batch_folder

    if not out:
        raise UsageError("--out needs the name of a folder.")
    if folder is not None and not os.path.isdir(path := os.path.expanduser(folder)):
        raise UsageError(f"{folder} is not a folder." if os.path.exists(path) else f"There is no folder {folder}.")
    if is_batch_folder(folder or "."):
        _write_for_a_batch(folder or ".", _absolute(out), problems, as_json)
    else:
        _write_for_a_contest(folder, _absolute(out), with_local, problems, as_json)


def _write_for_a_batch(folder: str, out: Path, problems: tuple[str, ...], as_json: bool) -> None:
    from judge.batch.report import Report
    from judge.contest.batch_site.build import build_batch_site

    built = build_batch_site(Report.read(folder, problems), out)
    if built.unfinished:
        tell(
            f"Entries without a readable result have no page ({built.unfinished:,}). Run the same `judge batch` "
            "command again to judge them."
        )
    if as_json:
        print_json(vars(built) | {"index": str(built.index)})
        return
    click.echo(printable(f"wrote {os.path.relpath(built.index)}"))
    click.echo(f"  runs      {built.runs:,}\n  problems  {built.problems:,}\n  results   {built.results:,}")


def _write_for_a_contest(
    folder: str | None, out: Path, with_local: bool, problems: tuple[str, ...], as_json: bool
) -> None:
    from judge.contest.site.build import build_site
    from judge.problems.contest import Contest

    contest = Contest.find() if folder is None else Contest(_absolute(folder))
    if not contest.exists():
        raise UsageError(
            f"There is no contest in {contest.root}{' or above it' if folder is None else ''}. Run `judge site` in a "
            "contest, or in a folder that has leaderboard/. For a batch, name the folder that holds its batch.json: "
            "`judge site FOLDER --out DIR`."
        )
    if problems:
        raise UsageError("--problems is for a batch's folder. A contest's site shows all of its problems.")
    built = build_site(contest, out, with_local)
    warn_of_skipped(built.skipped)
    if as_json:
        print_json(vars(built) | {"index": str(built.index)})
        return
    click.echo(printable(f"wrote {os.path.relpath(built.index)}"))
    click.echo(f"  problems  {built.problems:,}\n  results   {built.results:,}")
    if built.left_out:
        click.echo(f"--local shows {built.left_out:,} more: the runs that are not published.")


def _absolute(given: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(given)))
