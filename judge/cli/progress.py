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

        def show(text: str) -> None:
            # A compiler's error stays on the screen, whole. The spinner has room for a few words.
            activity, _, detail = text.partition(", since ")
            if detail:
                spinner.console.print(detail, soft_wrap=True)
            spinner.update(task, description=activity)

        yield show


def _each_stage_once() -> Callable[[str], None]:
    seen = set()

    def show(text: str) -> None:
        if text not in seen:
            seen.add(text)
            click.echo(text, err=True)

    return show
