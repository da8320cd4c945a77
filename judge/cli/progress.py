"""Shows what a run is doing, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from judge.cli.output import console


@contextmanager
def showing_progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield _each_stage_once()
        return
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=console(stderr=True), transient=True) as spinner:
        task = spinner.add_task("")
        yield lambda text: spinner.update(task, description=text)


def _each_stage_once() -> Callable[[str], None]:
    seen = set()

    def show(text: str) -> None:
        if text not in seen:
            seen.add(text)
            click.echo(f"{text}...", err=True)

    return show
