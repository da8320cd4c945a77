"""Implements `judge rejudge`."""

from typing import TYPE_CHECKING

import click

from judge.cli.output import Status, device_option, json_option, print_json, tell, warn_of_skipped
from judge.common.text import printable, time_text

if TYPE_CHECKING:
    from judge.results.result import Result


@click.command()
@click.argument("problem", required=False)
@click.option("--all", "everything", is_flag=True, help="Also judge the entries for which nothing has changed.")
@click.option("--allow-unconfined", is_flag=True, help="Run even if this machine offers only part of the sandbox.")
@device_option
@json_option
def rejudge(problem: str | None, everything: bool, allow_unconfined: bool, device: str, as_json: bool) -> Status:
    """Judge published entries again, if their problem, the toolchain or the GPU has changed.

    With PROBLEM, only that problem's entries are judged. Each new result replaces the old one in the standings, and
    keeps its author and date. The exit status is 3 if an entry could not be judged or its result could not be stored.
    """
    from judge.contest.rejudging import Rejudging
    from judge.problems.contest import Contest
    from judge.scheduling.request import require_sandbox

    if not allow_unconfined:
        require_sandbox("judge rejudge")
    contest, done = Contest.find(), []
    rejudging = Rejudging(contest, device, tell)
    warn_of_skipped(rejudging.stored.skipped)
    for each in rejudging.run(problem and contest.problem(problem).id, everything):
        done.append(each)
        if not as_json:
            before, after = each.before, _figure(each.after) if each.after else f"not judged: {each.why}"
            click.echo(printable(f"{before.problem}  {before.author}  {before.entry}: {_figure(before)} → {after}"))
    if as_json:
        rows = [{"before": e.before.id, "result": e.after and e.after.to_dict(), "error": e.why or None} for e in done]
        print_json({"entries": rows})
    elif any(each.after for each in done):
        click.echo("Commit leaderboard/ to publish the new results.")
    else:
        click.echo("No new results.")
    if rejudging.tables_error:
        tell(f"Error: {rejudging.tables_error}")
    return Status.OK if all(each.after for each in done) and not rejudging.tables_error else Status.JUDGE_FAILED


def _figure(result: "Result") -> str:
    return time_text(result.time_us) if result.time_us else result.verdict
