"""Defines the `judge` command, and turns errors into exit statuses.

Commands import what they need when they run, so that `judge --help` is instant.
"""

import gc
import os
import signal
import sys
from typing import NoReturn

import click

from judge import __version__
from judge.cli.batch import batch
from judge.cli.board import board
from judge.cli.disqualify import disqualify
from judge.cli.doctor import doctor
from judge.cli.init import init
from judge.cli.output import Status, print_json
from judge.cli.pr import pr
from judge.cli.problem import problem
from judge.cli.profile import profile
from judge.cli.rejudge import rejudge
from judge.cli.run import run
from judge.cli.serve import serve
from judge.cli.site import site
from judge.cli.token import token
from judge.common.errors import JudgeError, ProblemError, UsageError
from judge.common.text import printable


@click.group(
    commands=[run, batch, profile, board, site, pr, rejudge, disqualify, serve, token, problem, init, doctor],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="judge")
def judge() -> None:
    """Checks and times GPU kernels against a PyTorch reference.

    Exit status: 0 accepted, 1 rejected, 2 wrong usage or an invalid problem, 3 the judge's own failure.
    """


def main() -> NoReturn:
    gc.set_threshold(200_000)  # With 10,000 results, collecting at the usual pace takes a fifth of `judge board`.
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):  # Windows has no SIGHUP.
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        sys.exit(judge.main(prog_name="judge", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        _fail("usage", error.format_message(), Status.USAGE, shown=True)
    except ProblemError as error:
        _fail("invalid_problem", str(error), Status.USAGE)
    except UsageError as error:
        _fail("usage", str(error), Status.USAGE)
    except JudgeError as error:
        _fail("judge_error", str(error), Status.JUDGE_FAILED)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", "Interrupted.", Status.INTERRUPTED)
    except Exception as error:
        if os.environ.get("JUDGE_DEBUG"):
            raise
        message = f"The judge failed: {type(error).__name__}: {error}. JUDGE_DEBUG=1 shows where."
        _fail("judge_error", message, Status.JUDGE_FAILED)


def _fail(kind: str, message: str, status: Status, shown: bool = False) -> NoReturn:
    message = printable(message)
    if not shown:
        click.echo(message if status is Status.INTERRUPTED else f"Error: {message}", err=True)
    if "--json" in sys.argv[1:]:
        print_json({"error": kind, "message": message})
    sys.exit(status)
