"""Implements `judge board`."""

import gc
from dataclasses import replace

import click

from judge.cli.batch import problems_option
from judge.cli.output import json_option, server_option
from judge.common.errors import UsageError


@click.command()
@click.argument("problem", required=False, metavar="[PROBLEM|FOLDER]")
@click.option("--all", "every_run", is_flag=True, help="Also show repeated, unranked and rejected runs.")
@click.option("--published", is_flag=True, help="Leave out the local runs.")
@click.option("--overall", "only_overall", is_flag=True, help="Show only the standings over all problems.")
@click.option("--by-author", is_flag=True, help="Show a table of each author's points for each problem.")
@click.option("--author", default="", metavar="NAME", help="Only this author's rows.")
@click.option("--device", default="", metavar="TEXT", help="Only devices whose name holds this, such as H100.")
@click.option("--verdict", default="", metavar="VERDICT", help="Only runs with this verdict. It implies --all.")
@click.option("--since", default="", metavar="DATE", help="Only entries from this date on.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Only the first N ranks.")
@click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json", "markdown"], case_sensitive=False), default="table"
)
@problems_option
@server_option
@json_option
def board(
    problem: str | None,
    every_run: bool,
    published: bool,
    only_overall: bool,
    by_author: bool,
    author: str,
    device: str,
    verdict: str,
    since: str,
    top: int | None,
    form: str,
    problems: tuple[str, ...],
    server: str | None,
    as_json: bool,
) -> None:
    """Show a contest's leaderboard, for one PROBLEM or for all. Filters hide rows, and change no rank.

    In the --out FOLDER of `judge batch`, or given one, it shows that batch's runs side by side.
    """
    from judge.cli.board_output import Filter, say_if_final, show_authors, show_runs
    from judge.cli.board_source import contest_here, contest_on
    from judge.problems.contest import matching_id
    from judge.results.overall import devices_with_points, overall
    from judge.results.standings import standings

    wanted = Filter(author, device, _checked_verdict(verdict), _checked_date(since), top)
    form = "json" if as_json else form
    if server is None and (folder := _batch_folder(problem)):
        for_contests = {"--published": published, "--by-author": by_author, "--since": since, "--top": top}
        if refused := [name for name, given in for_contests.items() if given]:
            raise UsageError(f"{refused[0]} is for a contest, and this is a batch's folder.")
        from judge.cli.batch_board import show_batch_board

        show_batch_board(
            folder,
            problems=(*problems, problem) if problem and problem != folder else problems,
            form=form,
            every_run=every_run,
            only_overall=only_overall,
            author=author,
            device=device,
            verdict=wanted.verdict,
        )
        return
    if problems:
        raise UsageError("--problems is for a batch's folder. In a contest, name one problem: `judge board PROBLEM`.")
    if (only_overall or by_author) and problem is not None:
        raise UsageError(f"{'--by-author' if by_author else '--overall'} covers all problems, so it takes no PROBLEM.")
    if by_author and (verdict or since):
        raise UsageError("--by-author shows points and no runs, so it takes neither --verdict nor --since.")
    # Results hold no cycles, and looking for them takes a twentieth of the time.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    source = contest_here() if server is None else contest_on(server)
    settings = source.settings
    local, trials = ((), ()) if published else (source.local, source.trials)
    fields = standings(source.published, local, settings, () if by_author else trials)
    if by_author:
        any_shown = show_authors(fields, source, wanted, form)
    else:
        with_points = devices_with_points(fields, settings)
        leaders = list(filter(wanted.passes_standing, overall(fields, settings) if problem is None else []))
        if problem is not None:
            name = matching_id(problem, list({field.problem for field in fields})) or source.id_of(problem)
            fields = [field for field in fields if field.problem == name]
        fields = [] if only_overall else wanted.fields(fields)
        shown = fields if every_run or verdict else [replace(field, rows=field.ranked) for field in fields]
        show_runs(shown, leaders, settings, with_points, form, only_overall)
        hidden = sum(len(field.rows) for field in fields) - sum(len(field.rows) for field in shown)
        if hidden and form == "table":
            click.echo(f"--all shows {hidden:,} more: repeated, unranked and rejected runs.")
        any_shown = bool(leaders) or any(field.rows for field in fields)
    if form != "table":
        return
    if not (source.published or source.local or source.trials):
        click.echo("No results yet. `judge run PROBLEM SUBMISSION` adds one.")
    elif not any_shown:
        click.echo("No results match.")
    else:
        say_if_final(source)


def _batch_folder(given: str | None) -> str | None:
    from judge.batch.folder import is_batch_folder

    return next(filter(is_batch_folder, [given, "."] if given else ["."]), None)


def _checked_verdict(typed: str) -> str:
    from judge.results.result import Verdict

    if typed and typed.lower() not in list(Verdict):
        raise UsageError(f"--verdict must be one of {', '.join(Verdict)}, not {typed!r}.")
    return typed.lower()


def _checked_date(typed: str) -> str:
    from judge.problems.contest_settings import parse_time
    from judge.problems.dates import DateError

    try:
        return typed and parse_time(typed)
    except DateError as error:
        raise UsageError(f"--since must be a date such as 2030-01-31, not {typed!r}. {error}") from None
