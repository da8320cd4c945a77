"""Implements `judge disqualify`."""

import click

from judge.common.errors import UsageError
from judge.common.text import printable


@click.command()
@click.argument("result_id", metavar="RESULT")
@click.option("--reason", default="", metavar="TEXT", help="Why. Everyone can read it on the board and the site.")
@click.option("--undo", is_flag=True, help="Give the entry its rank back.")
def disqualify(result_id: str, reason: str, undo: bool) -> None:
    """Take a published entry's rank and points away, and keep its result.

    RESULT is the result's id, which `judge board --all --format csv` shows. It holds for all runs of the same entry by
    the same author, also after `judge rejudge`.
    """
    from judge.problems.contest import Contest
    from judge.results.store import Store

    reason = printable(" ".join(reason.split()))
    if bool(reason) == undo:
        raise UsageError("Give either --reason TEXT or --undo.")
    contest = Contest.find().required("judge disqualify")
    store = Store(contest.leaderboard)
    if not (result := next((each for each in store.load().published if each.id == result_id), None)):
        raise UsageError(f"No published result has the id {result_id}. `judge board --all --format csv` shows the ids.")
    whose = f"{result.entry} by {result.author} for {result.problem}"
    if undo and not result.disqualified:
        raise UsageError(f"{whose} is not disqualified.")
    store.disqualify(result, reason or None, contest.settings())
    click.echo(printable(f"{whose} is {'no longer ' if undo else ''}disqualified."))
