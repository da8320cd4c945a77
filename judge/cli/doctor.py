"""Implements `judge doctor`."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from judge.cli.output import console, json_option, print_json, tell
from judge.common.errors import JudgeError, UsageError
from judge.common.text import printable

if TYPE_CHECKING:
    from judge.session.checkup import Check

_KINDS = {"pytorch": "PyTorch", "cpp": "C++", "cuda": "CUDA", "emulated": "CUDA by emulation (checked, not timed)"}


@click.command()
@click.option("--fix", is_flag=True, help="Change the settings of the contest's GitHub repository as advised.")
@json_option
def doctor(fix: bool, as_json: bool) -> None:
    """Say what this machine has, what it lacks, and how to get it.

    In a contest on GitHub it also checks the repository's settings, which needs a token in GITHUB_TOKEN.
    """
    from judge.session.checkup import examine

    of_repository, checkup = _repository_checks(fix), examine()
    checkup = replace(checkup, checks=(*checkup.checks, *of_repository))
    if as_json:
        from judge.common.codec import encode

        print_json(encode(checkup))
        return
    from rich.text import Text

    out = console()
    for check in checkup.checks:
        mark = ("✓", "green") if check.ok else ("✗", "red")
        out.print(Text.assemble(mark, f" {check.name:<15} {printable(check.found)}"), soft_wrap=True)
        if check.advice:
            out.print(Text(f"  {'':<15} {printable(check.advice)}"), soft_wrap=True)
    able = [_KINDS[kind] for kind in checkup.can_judge]
    out.print(f"\nEntries that can be judged here: {', '.join(able) or 'none'}.")


def _repository_checks(fix: bool) -> list["Check"]:
    from judge.contest.pulls.git import Repository
    from judge.contest.pulls.hosts import GitHub
    from judge.contest.pulls.location import find_host
    from judge.contest.pulls.repository_settings import check_repository
    from judge.problems.contest import Contest

    contest, host = Contest.find(), None
    if (contest.root / ".github/workflows/score.yml").exists():
        with suppress(JudgeError, UsageError):
            host = find_host(Repository(), "", "", "", tell)
    if isinstance(host, GitHub):
        settings = contest.settings()
        return check_repository(host, bool(settings.gpu) and not settings.scores_on("cpu", ""), fix)
    if fix:
        raise UsageError(
            "--fix changes a repository's settings on GitHub. Run it in a contest that has the workflows "
            "from `judge init`, and whose git remote `origin` is on GitHub."
        )
    return []
