"""Implements `judge init`."""

import os

import click

from judge.cli.output import json_option, print_json
from judge.common.text import printable


@click.command()
@click.argument("folder", default=".")
@click.option("--gpu", default="", metavar="NAME", help="The GPU model whose times count, such as H100, or cpu.")
@click.option(
    "--judge",
    "pin",
    metavar="URL@COMMIT",
    help="The git URL and commit from which the GitHub workflows install the judge. By default, where yours came from.",
)
@json_option
def init(folder: str, gpu: str, pin: str | None, as_json: bool) -> None:
    """Start a contest in FOLDER, by default the current folder.

    It writes contest.yaml, the contest's folders and its GitHub workflows. No existing file is overwritten.
    """
    from judge.authoring.creating import INSTALLER, create_contest
    from judge.authoring.pin import checked_pin, own_pin

    pin = own_pin() if pin is None else checked_pin(pin)
    root, written = create_contest(folder, gpu, pin)
    warnings = []
    if not pin and root / INSTALLER in written:
        warnings.append(
            "This judge was not installed from a public git URL, so the GitHub workflows cannot install it. "
            f"Before you push, set JUDGE in {INSTALLER}."
        )
    if not gpu and root / "contest.yaml" in written:
        warnings.append(
            "Name the GPU whose times count in contest.yaml, as in `gpu: H100`. "
            "Until then, pull requests are checked for correctness but not ranked."
        )
    if as_json:
        print_json({"contest": str(root), "files": list(map(str, written)), "warnings": warnings})
        return
    lines = [f"wrote {os.path.relpath(path)}" for path in written]
    lines.append(f"{root} is a contest. In it, add problems with `judge problem new` or `judge problem import`.")
    click.echo(printable("\n".join([*lines, *warnings])))
