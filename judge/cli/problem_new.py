"""Implements `judge problem new`."""

import os
import shlex

import click

from judge.cli.output import json_option, print_json
from judge.common.text import printable


@click.command()
@click.argument("name", metavar="ID")
@json_option
def new(name: str, as_json: bool) -> None:
    """Create a small working problem and an entry for it, for you to edit.

    ID is the problem's folder under problems/, such as week1/gate. No existing file is overwritten.
    """
    from judge.authoring.creating import create_problem
    from judge.problems.contest import Contest

    problem_id, paths = create_problem(name, Contest.find())
    if as_json:
        print_json({"id": problem_id, "files": list(map(str, paths))})
        return
    shown = [os.path.relpath(path) for path in paths]
    commands = (["judge", "problem", "check", problem_id], ["judge", "run", problem_id, shown[-1]])
    lines = [*(f"wrote {path}" for path in shown), "Edit them, and then:", *(f"  {shlex.join(c)}" for c in commands)]
    click.echo(printable("\n".join(lines)))
