"""Prints a batch's progress and its summary on a terminal."""

import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

import click

from judge.batch import wording
from judge.batch.report import Report, Run
from judge.batch.running import Step
from judge.cli.output import console, tell
from judge.common.text import printable

_LOG_EVERY_S = 10.0


@contextmanager
def showing_steps() -> Iterator[tuple[Callable[[str], None], Callable[[Step], None]]]:
    """Gives two functions: one that prints a message, and one that shows the batch's progress."""
    progress = _Progress()
    if not sys.stderr.isatty():
        yield tell, progress.log
        return
    from rich.status import Status

    with Status("Starting", console=console(stderr=True)) as status:
        yield (
            lambda text: status.console.print(printable(text), soft_wrap=True),
            lambda step: status.update(progress.line(step)),
        )


class _Progress:
    def __init__(self) -> None:
        self._start = self._logged = 0.0

    def line(self, step: Step) -> str:
        if not step.done:
            self._start = time.monotonic()
        text = f"{step.stage}: {step.done:,} of {step.total:,}"
        if 0 < step.done < step.total:
            left_s = (time.monotonic() - self._start) / step.done * (step.total - step.done)
            text += f", about {timedelta(seconds=round(left_s))} left"
        return f"{text} ({_counted(dict(step.verdicts.most_common()))})" if step.verdicts else text

    def log(self, step: Step) -> None:
        if step.done in (0, step.total) or time.monotonic() - self._logged >= _LOG_EVERY_S:
            self._logged = time.monotonic()
            tell(self.line(step))


def print_summary(report: Report, out: str) -> None:
    for run in report.runs:
        score = run.score
        size = f"problems: {score.problems:,}, samples of each: {score.samples:,}"
        click.echo(printable(f"{' '.join(filter(None, [score.run, score.level]))} on {score.device} ({size})"))
        for name, text in (*_figures(run), *wording.notes(run)):
            click.echo(printable(f"  {name:<14} {text}"))
        click.echo()
    if not all(run.timed for run in report.runs):
        click.echo(f"{wording.WHY_NOT_TIMED}\n")
    folder = shlex.quote(f"./{out}" if out.startswith("-") else out)
    click.echo(printable(f"The results are in {out}."))
    click.echo(printable(f"  Compare the runs:  judge board {folder}"))
    click.echo(printable(f"  Browse them:       judge site {folder} --out site"))


def _figures(run: Run) -> Iterator[tuple[str, str]]:
    score = run.score
    yield "verdicts", _counted(score.verdicts)
    for name, shares in (("fast_p", score.fast_p), ("strict fast_p", score.strict_fast_p)):
        if shares and run.timed:
            yield name, "   ".join(f"p={p}: {wording.fast_p_text(run, shares, p):>6}" for p in shares)
        elif shares:
            yield name, f"p=0: {wording.fast_p_text(run, shares, '0'):>6}   above 0: {wording.NOT_TIMED}"
    if score.pass_at_k:
        chances = (f"k={k}: {wording.share_text(share, run.timed):>6}" for k, share in score.pass_at_k.items())
        yield "pass@k", "   ".join(chances)
    if mean := score.geometric_mean_speedup:
        yield "speedup", f"{wording.speedup_text(mean)}, the geometric mean over the problems whose sample 0 is right"


def _counted(verdicts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {verdict}" for verdict, count in verdicts.items())
