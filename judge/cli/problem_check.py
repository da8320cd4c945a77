"""Implements `judge problem check`."""

from contextlib import closing
from typing import TYPE_CHECKING

import click

from judge.cli.output import Status, console, device_option, json_option, print_json
from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable

if TYPE_CHECKING:
    from judge.authoring.check import Checked
    from judge.problems.problem import Problem

_MARKS = {
    "passed": ("✓", "green"),
    "skipped": ("-", "dim"),
    "warning": ("!", "yellow"),
    "failed": ("✗", "red"),
    "judge_error": ("!", "yellow"),
}


@click.command()
@click.argument("names", metavar="[PROBLEM]...", nargs=-1)
@device_option
@json_option
@click.option("--seed", type=int, metavar="N", help="Repeat an earlier check's inputs. A failed check prints its seed.")
@click.option("--no-sandbox", is_flag=True, help="Run the problem's code outside the sandbox, with your permissions.")
def check(names: tuple[str, ...], device: str, as_json: bool, seed: int | None, no_sandbox: bool) -> Status:
    """Check that a problem works, and that trivial answers, such as all zeros, cannot pass it.

    With no PROBLEM, it checks every problem in the contest's problems/ folder. The exit status is 2 if one fails.
    """
    from judge.authoring.check import Checked, ProblemChecker, invalid
    from judge.cli.progress import showing_progress
    from judge.common.codec import encode

    reports = []
    with closing(ProblemChecker(device, sandbox=not no_sandbox, shows_hidden_tests=True)) as checker:
        for name, found in _problems(names).items():
            if isinstance(found, UsageError):
                reports.append(Checked(printable(name), "failed", (invalid(found),)))
            else:
                with showing_progress() as progress:
                    reports.append(checker.check(found, seed, progress))
            if not as_json:
                _print(reports[-1])
    if as_json:
        print_json({"problems": encode(tuple(reports))})
    statuses = {report.status for report in reports}
    return Status.USAGE if "failed" in statuses else Status.JUDGE_FAILED if "judge_error" in statuses else Status.OK


def _problems(names: tuple[str, ...]) -> "dict[str, Problem | UsageError]":
    """Reads the problems to check. All are read first, so that a mistyped name is seen at once."""
    from judge.problems.contest import Contest

    contest = Contest.find()
    own = contest.own_problem_files()
    if not names and not own:
        raise UsageError(f"There are no problems in {contest.root / 'problems'}. Name the one to check.")
    found: dict[str, Problem | UsageError] = {}
    for name in names or own:
        try:
            found[name] = contest.problem(name)
        except UsageError as error:
            if names and not isinstance(error, ProblemError):
                raise
            found[name] = error
    return found


def _print(report: "Checked") -> None:
    from rich.text import Text

    mark, style = _MARKS[report.status]
    lines = [Text.assemble((f"{mark} {report.status}", f"bold {style}"), f"   {report.problem}")]
    for finding in report.findings:
        lines.append(Text.assemble("  ", _MARKS[finding.status], " ", finding.message.replace("\n", "\n    ")))
        lines += [Text(f"    {finding.advice}")] if finding.advice else []
    if report.status == "failed" and report.seed is not None:
        lines.append(Text(f"  for the same inputs, add: --seed {report.seed}"))
    console().print(*lines, sep="\n", soft_wrap=True)
