"""Implements `judge problem prompt`."""

import click

from judge.cli.output import json_option, print_json, server_option
from judge.common.text import printable


@click.command()
@click.argument("name", metavar="PROBLEM")
@server_option
@json_option
def prompt(name: str, server: str | None, as_json: bool) -> None:
    """Print the statement, reference, rules and starter entries, for a person or a language model."""
    if server is None:
        from judge.authoring.prompt import prompt_for
        from judge.authoring.starters import starters_for
        from judge.problems.contest import Contest

        found = Contest.find().problem(name)
        text, starters = prompt_for(found, name), starters_for(found)
    else:
        from judge.remote.client import Client

        shown = Client(server).problem(name)
        found, text, starters = shown.problem, shown.prompt, shown.starters
    if as_json:
        print_json({"id": found.id, "prompt": text, "starter": next(iter(starters.values())), "starters": starters})
    else:
        click.echo(printable(text), nl=False)
