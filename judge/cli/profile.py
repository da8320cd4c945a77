"""Implements `judge profile`."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from judge.cli.output import Status, console, json_option, print_json, server_option, status_of
from judge.common.text import printable, shortened, time_text

if TYPE_CHECKING:
    from judge.protocol.profiles import Kernel, Profile

_SHOWN_KERNELS = 12
_MARKS = {"passed": "✓", "found_errors": "✗", "failed": "!", "missing": "-", "skipped": "-"}


@click.command()
@click.argument("problem")
@click.argument("submission")
@click.option("--device", default="auto", metavar="auto|cuda|cuda:N", help="auto takes the first GPU.")
@server_option
@json_option
@click.option("--seed", type=int, metavar="N", help="Judge it on the inputs of the run that had this seed.")
@click.option(
    "--time-limit",
    type=float,
    metavar="SECONDS",
    help="As for `judge run`. Each tool gets twice as long for each shape.",
)
@click.option("--no-tools", is_flag=True, help="Leave out ncu and compute-sanitizer, which weaken the sandbox.")
@click.option("--no-sandbox", is_flag=True, help="Run the entry, the problem and the compilers with your own rights.")
def profile(
    problem: str,
    submission: str,
    device: str,
    server: str | None,
    as_json: bool,
    seed: int | None,
    time_limit: float | None,
    no_tools: bool,
    no_sandbox: bool,
) -> Status:
    """Show where an entry's time goes on the GPU, and what to try.

    It judges the entry first, and records nothing.
    """
    from judge.cli.progress import showing_progress
    from judge.cli.report import print_report, run_command
    from judge.common.codec import encode
    from judge.protocol.profiles import Profile

    with showing_progress() as progress:
        if server is None:
            from judge.authoring.profile import profile_entry

            judged = profile_entry(
                problem,
                submission,
                device=device,
                seed=seed,
                time_limit=time_limit,
                sandbox=not no_sandbox,
                use_tools=not no_tools,
                progress=progress,
            )
            result, found = judged.result, judged.profile
        else:
            from judge.session.on_server import ServerJudge

            there = ServerJudge(server, device, sandbox=not no_sandbox)
            status = there.profile(problem, submission, {"seed": seed, "time_limit": time_limit, "progress": progress})
            assert status.result is not None
            result, found = status.result, status.profile
    if as_json:
        print_json({"result": result.to_dict(), **encode(found or Profile())})
    else:
        again = run_command(problem, submission, device, no_sandbox, server)
        print_report(result, submission, [*again, "--seed", str(result.seed)])
        if found:
            console().print("\n".join(profile_lines(found)), soft_wrap=True)
    return status_of(result)


def profile_lines(found: "Profile") -> Iterator[str]:
    from judge.problems.workloads import workload_name

    yield from _kernel_lines("one call", found.kernels)
    for index, each in enumerate(found.workloads):
        yield from _kernel_lines(printable(workload_name("workload", index, each.arguments)), each.kernels)
    yield "\nTools"
    for tool in found.tools:
        yield f"  {_MARKS[tool.status]} {tool.name}: {tool.message}".replace("\n", "\n      ")


def _kernel_lines(subject: str, kernels: Sequence["Kernel"]) -> Iterator[str]:
    total_us = sum(kernel.time_us for kernel in kernels)
    if total_us:
        yield f"\nKernels of {subject}: {time_text(total_us)}, without the gaps between them"
        for kernel in kernels[:_SHOWN_KERNELS]:
            times = f", {kernel.launches:,} launches" if kernel.launches > 1 else ""
            yield f"  {time_text(kernel.time_us):>11} {kernel.time_us / total_us:>4.0%}  {_short(kernel.name)}{times}"
            yield from (f"{'':20}{line}" for line in _details(kernel))
        if rest := kernels[_SHOWN_KERNELS:]:
            yield f"  {time_text(sum(kernel.time_us for kernel in rest)):>11}       {len(rest)} more: see --json"


def _details(kernel: "Kernel") -> Iterator[str]:
    if kernel.grid:
        grid, block = (re.sub(r"(x1)+$", "", "x".join(map(str, shape))) for shape in (kernel.grid, kernel.block))
        spills = {None: "", 0: ", no spills"}.get(kernel.local_bytes, f", {kernel.local_bytes} B spilled or local")
        yield f"grid {grid}, block {block}, {kernel.registers} registers{spills}, {kernel.shared_bytes} B shared"
    shares = vars(kernel.counters).items() if kernel.counters else ()
    if counters := [f"{name.replace('_', ' ')} {share:.0%}" for name, share in shares if share is not None]:
        yield ", ".join(counters)
    yield from (f"try: {advice}" for advice in kernel.advice)


def _short(name: str) -> str:
    return shortened(re.sub(r"^void |\(anonymous namespace\)::|(?<=\S)\([^()]*\)$", "", name), 110)
