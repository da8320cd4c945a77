"""`judge init`."""

import os

import click

from judge.cli.output import json_option, print_json
from judge.common.text import printable


@click.command()
@click.argument("folder", default=".")
@json_option
def init(folder: str, as_json: bool) -> None:
    """Make FOLDER, by default the current one, a contest. No file that is there is changed."""
    from judge.authoring.creating import create_contest

    root, written = create_contest(folder)
    if as_json:
        print_json({"contest": str(root), "files": list(map(str, written))})
        return
    lines = [f"wrote {os.path.relpath(path)}" for path in written]
    lines.append(f"{root} is a contest. There, `judge problem new ID` or `judge problem import SOURCE` adds problems.")
    click.echo(printable("\n".join(lines)))
