"""Implements `judge problem`."""

import click

from judge.cli.output import console, json_option, print_json, server_option
from judge.cli.problem_check import check
from judge.cli.problem_import import import_problems
from judge.cli.problem_new import new
from judge.cli.problem_prompt import prompt
from judge.common.text import printable


@click.group(commands=[check, new, import_problems, prompt])
def problem() -> None:
    """Look at, write, import and check problems."""


@problem.command("list")
@server_option
@json_option
def list_problems(server: str | None, as_json: bool) -> None:
    """List the contest's problems and the bundled ones."""
    from judge.problems.contest import Contest
    from judge.problems.listing import listed_problems
    from judge.remote.client import Client

    listed = listed_problems(Contest.find().problem_files()) if server is None else Client(server).problems()
    if as_json:
        print_json({"problems": list(map(vars, listed))})
    else:
        from rich.table import Table

        table = Table("id", "title", box=None, pad_edge=False)
        for row in listed:
            table.add_row(printable(row.id), printable(f"invalid: {row.error}" if row.error else row.title or ""))
        console().print(table)


@problem.command()
@click.argument("name", metavar="PROBLEM")
@server_option
@json_option
def show(name: str, server: str | None, as_json: bool) -> None:
    """Print a problem's statement, settings and reference."""
    from judge.common.codec import encode
    from judge.problems.contest import Contest
    from judge.remote.client import Client

    found = Contest.find().problem(name) if server is None else Client(server).problem(name).problem
    settings, reference = found.settings, found.sources.files[found.sources.main].decode()
    if as_json:
        known = {"id": found.id, "hash": found.digest(), "path": found.sources.path}
        print_json(known | encode(settings) | {"mode": found.mode, "reference": reference})
        return
    from rich.syntax import Syntax

    from judge.results.workload_table import SCORES, arguments_table

    tolerance, limits, out = settings.tolerance, settings.limits, console()
    facts = [f"mode {found.mode}", f"tolerance {'by dtype' if tolerance.relative is None else tolerance.relative}"]
    facts += [f"{100 * tolerance.share:g}% of values may differ"] if tolerance.share else []
    facts += [f"time limit {limits.time_s:g} s"] if limits.time_s else []
    facts += [f"memory limit {limits.memory_mib:g} MiB"] if limits.memory_mib else []
    facts += [f"GPU memory limit {limits.gpu_memory_mib:g} MiB"] if limits.gpu_memory_mib else []
    facts += ["entries that only call PyTorch are ranked"] if settings.rank_pytorch else []
    if settings.min_own_share:
        facts.append(f"a rank needs {100 * settings.min_own_share:g}% of the time in own kernels")
    if settings.scratch:
        facts.append(f"scratch arguments {' '.join(settings.scratch)}")
    if settings.backward:
        facts.append("the backward pass is checked and timed too")
    shapes = []
    if settings.workloads:
        heading = f"Timed and checked. The score is {SCORES[settings.score]}."
        shapes.append("\n  ".join([heading, *arguments_table(settings.workloads).lines()]))
    if settings.tests:
        shapes.append("\n  ".join(["Only checked:", *arguments_table(settings.tests, "test").lines()]))
    out.print(printable(f"{found.id}   {settings.title}".strip()), style="bold")
    parts = [", ".join(facts), settings.statement, *shapes, f"{found.sources.path}:"]
    out.print(printable("\n\n".join(filter(None, parts))), soft_wrap=True)
    source = printable(reference.rstrip())
    out.print(
        Syntax(source, "python", theme="ansi_dark", word_wrap=True) if out.is_terminal else source,
        soft_wrap=not out.is_terminal,
    )
