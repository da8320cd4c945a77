"""Implements `judge token`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from judge.cli.output import console, json_option, print_json, tell
from judge.common.errors import UsageError

if TYPE_CHECKING:
    from judge.server.tokens import Tokens


@click.group()
def token() -> None:
    """Give people access to `judge serve`. A change takes effect at once."""


@token.command()
@click.argument("name", required=False)
@click.option(
    "--roster",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Make a token for each new name in the column `name` of a CSV file, and print them as CSV.",
)
@click.option("--encoding", metavar="NAME", help="The roster's encoding, if it is not Unicode, such as gbk or cp1252.")
@click.option("--trusted", is_flag=True, help="Let the token send problems as text, and free it from quotas.")
def add(name: str | None, roster: Path | None, encoding: str | None, trusted: bool) -> None:
    """Make a token for NAME, and print it. It cannot be shown again."""
    from judge.cli.board_output import print_csv
    from judge.results.table import lines_as_csv
    from judge.server.roster import read_roster

    if (name is None) == (roster is None):
        raise UsageError("Give either a NAME or --roster FILE.")
    names = read_roster(roster, encoding) if roster else [name or ""]
    with _tokens("judge token add") as tokens:
        made = tokens.add(names, trusted)
    if roster:
        print_csv(lines_as_csv([("name", "token"), *made.items()]))
        if kept := len(names) - len(made):
            tell(f"{kept:,} of the {len(names):,} people had a token already, and keep it.")
    elif made:
        click.echo("".join(made.values()))
    else:
        raise UsageError(f"{name} has a token already. To replace it, run `judge token revoke` first.")


@token.command("list")
@json_option
def list_tokens(as_json: bool) -> None:
    """List who has a token, and whose has been revoked."""
    from rich.table import Table

    with _tokens("judge token list") as tokens:
        listed = tokens.all()
    if as_json:
        print_json({"tokens": list(map(vars, listed))})
        return
    table = Table("name", "trusted", "made", "revoked", box=None, pad_edge=False)
    for each in listed:
        table.add_row(each.name, "yes" if each.is_trusted else "", each.created_at[:10], (each.revoked_at or "")[:10])
    console().print(table)


@token.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def revoke(names: tuple[str, ...]) -> None:
    """Make these people's tokens invalid. Their results stay, and what they have sent is still judged."""
    with _tokens("judge token revoke") as tokens:
        tokens.revoke(names)


@contextmanager
def _tokens(command: str) -> Iterator["Tokens"]:
    from judge.problems.contest import Contest
    from judge.server.database import Database
    from judge.server.tokens import Tokens

    with closing(Database(Contest.find().required(command).root)) as database:
        yield Tokens(database)
