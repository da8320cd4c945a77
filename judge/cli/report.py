"""Prints a result for a person to read."""

import shlex

from rich.text import Text

from judge.cli.output import console
from judge.common.text import printable
from judge.results.report import report_lines
from judge.results.result import Result, Verdict


def run_command(problem: str, submission: str, device: str, no_sandbox: bool, server: str | None) -> list[str]:
    command = ["judge", "run", problem, submission]
    if device != "auto":
        command += ["--device", device]
    if server:
        command += ["--server", server]
    return [*command, "--no-sandbox"] if no_sandbox else command


def print_report(result: Result, submission: str, replay_command: list[str], published: bool = False) -> None:
    judge_failed = result.verdict is Verdict.JUDGE_ERROR
    mark, style = ("✓", "green") if result.accepted else ("!", "yellow") if judge_failed else ("✗", "red")
    lines = report_lines(result, published)
    if result.verdict not in (Verdict.ACCEPTED, Verdict.JUDGE_ERROR, Verdict.COMPILE_ERROR):
        lines.append(f"replay: {printable(shlex.join(replay_command))}")
    heading = Text.assemble(
        (f"{mark} {result.verdict}", f"bold {style}"), f"   {result.problem}   {printable(submission)}"
    )
    console().print(heading, *(Text(line and f"  {line}") for line in lines), sep="\n", soft_wrap=True)
