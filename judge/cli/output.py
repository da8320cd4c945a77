"""Holds the printing functions and the options that the commands share."""

import json
from enum import IntEnum
from typing import TYPE_CHECKING

import click

from judge.common.text import printable

if TYPE_CHECKING:
    from rich.console import Console

    from judge.results.result import Result

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document and nothing else.")
server_option = click.option(
    "--server", metavar="URL", help="Ask the `judge serve` at this address, with the token in JUDGE_TOKEN."
)
device_option = click.option(
    "--device", default="auto", metavar="auto|cuda|cuda:N|cpu", help="auto takes a GPU if there is one."
)


class Status(IntEnum):
    OK = 0
    REJECTED = 1
    USAGE = 2
    JUDGE_FAILED = 3
    INTERRUPTED = 130


def status_of(result: "Result") -> Status:
    return {"accepted": Status.OK, "judge_error": Status.JUDGE_FAILED}.get(result.verdict, Status.REJECTED)


def print_json(document: object, one_line: bool = False) -> None:
    text = json.dumps(document, indent=None if one_line else 2, allow_nan=False)
    click.echo(text.replace("##[", "##\\u005b"))  # A CI job would take it for a command.


def tell(text: str) -> None:
    click.echo(printable(text), err=True)


def warn_of_skipped(files: list[str]) -> None:
    for file in files:
        tell(f"Skipped {file}")


def console(stderr: bool = False) -> "Console":
    """Makes a Rich console that prints text without markup, since names and messages are untrusted."""
    from rich.console import Console

    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = 200
    return made
