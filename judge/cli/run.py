"""Implements `judge run`."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from judge.cli.output import Status, device_option, json_option, print_json, server_option, status_of, tell
from judge.common.errors import UsageError

if TYPE_CHECKING:
    from judge.results.result import Result


@click.command()
@click.argument("problem")
@click.argument("submissions", metavar="SUBMISSION...", nargs=-1, required=True)
@device_option
@server_option
@json_option
@click.option(
    "--author", metavar="NAME", help="The name on the result. The default is git's user.name, else your login name."
)
@click.option(
    "--seed",
    type=int,
    metavar="N",
    help="Use the same inputs and weights as the earlier run with this seed. The result gets no rank.",
)
@click.option(
    "--time-limit",
    type=float,
    metavar="SECONDS",
    help="Stop the entry once it has run this long. Compiling its extensions does not count.",
)
@click.option(
    "--timing",
    type=click.Choice(["full", "quick"]),
    default="full",
    help="How long to measure: up to 1 s (full, the default), or 0.1 s for a rougher figure (quick).",
)
@click.option("--no-record", is_flag=True, help="Do not add the result to the leaderboard folder.")
@click.option(
    "--publish",
    is_flag=True,
    help="Write the result and the entry's files to the part of leaderboard/ that you commit to git. "
    "Without it, the result is recorded only for this machine. With --server, it enters the contest.",
)
@click.option(
    "--save-failure",
    is_flag=False,
    flag_value="failure.pt",
    metavar="[FILE]",
    help="If a call fails, save its inputs for --replay, by default in failure.pt. "
    "With several entries, the files are numbered: failure-1.pt, failure-2.pt.",
)
@click.option(
    "--replay", metavar="FILE", help="Make the first call with the inputs that --save-failure saved. Gets no rank."
)
@click.option(
    "--stock-build",
    is_flag=True,
    help="Compile with PyTorch's full headers. By default the judge tries its own smaller ones, which compile faster.",
)
@click.option(
    "--time-compiled",
    is_flag=True,
    help="Also time the reference under torch.compile. That time is cached, and later reports show it too.",
)
@click.option(
    "--no-sandbox",
    is_flag=True,
    help="Turn the sandbox off, so the entry and the problem can do whatever you can. Only for code that you trust.",
)
@click.option(
    "--allow-unconfined", is_flag=True, help="Allow --publish even if the sandbox is off, or only partly works here."
)
@click.option("--watch", is_flag=True, help="Keep running, and judge again each time you save an entry or the problem.")
@click.option("--verbose", is_flag=True, help="Print each stage of the run, with the time at which it began.")
def run(
    problem: str,
    submissions: tuple[str, ...],
    device: str,
    server: str | None,
    as_json: bool,
    no_record: bool,
    no_sandbox: bool,
    watch: bool,
    verbose: bool,
    **options: Any,
) -> Status:
    """Check and time an entry, or compare several.

    PROBLEM is an id such as S1/37 (see `judge problem list`), a folder that holds reference.py or task.yml, or a
    reference's .py file.

    SUBMISSION is an entry: a Python file that defines ModelNew, a .cu or .cpp file that defines forward, or a Markdown
    file with one of those in a code block.

    Several entries are all judged on the same inputs. The report then says which is faster, by how much, and whether
    that is beyond the noise. Those results get no rank.

    Without a GPU, CUDA and Triton kernels are emulated on the CPU, which checks their answers and gives no time.

    \b
    Examples:
      judge run S1/37 mine.cu
      judge run S1/37 before.cu after.cu
    """
    from judge.cli.progress import showing_progress
    from judge.cli.report import print_report, run_command
    from judge.session.session import Session, SingleRun

    if watch and options["publish"]:
        raise UsageError("--watch would publish every save, so it cannot go with --publish.")
    _protect_entry(options["save_failure"])

    def report(result: "Result", submission: str) -> None:
        again = run_command(problem, submission, device, no_sandbox, server)
        again += ["--replay", options["replay"]] if options["replay"] else ["--seed", str(result.seed)]
        print_report(result, submission, again, options["publish"])

    def judge_once() -> Status:
        with showing_progress(verbose) as progress:
            results = session.evaluate_all(problem, submissions, record=not no_record, progress=progress, **options)
        options["time_compiled"] &= not any(result.time_us for result in results)  # Once is enough for --watch.
        if as_json:
            print_json(_document(results), one_line=watch)
        else:
            _print_all(results, submissions, report)
        return max(map(status_of, results))

    kind = Session if watch or len(submissions) > 1 else SingleRun
    with kind(device, sandbox=not no_sandbox, server=server) as session:
        return _watch(problem, submissions, judge_once) if watch else judge_once()


def _protect_entry(save_failure: str | None) -> None:
    """Refuses `--save-failure b.py a.py`, in which the option takes an entry for its file and would overwrite it."""
    from judge.problems.entry_code import MARKDOWN, SUFFIXES

    if save_failure and save_failure.endswith((*SUFFIXES.values(), MARKDOWN)) and os.path.isfile(save_failure):
        raise UsageError(f"--save-failure would overwrite {save_failure}. Put the option after all the entries.")


def _document(results: Sequence["Result"]) -> dict[str, Any]:
    from judge.session.comparison import compare_times

    if len(results) == 1:
        return results[0].to_dict()
    return {"results": [result.to_dict() for result in results], **asdict(compare_times(results))}


def _print_all(
    results: Sequence["Result"], submissions: Sequence[str], report: Callable[["Result", str], None]
) -> None:
    from judge.cli.comparison_report import print_comparison
    from judge.session.comparison import compare_times

    if len(results) == 1:
        report(results[0], submissions[0])
        return
    for result, submission in zip(results, submissions, strict=True):
        report(result, submission)
        click.echo()
    print_comparison(compare_times(results), results, submissions)


def _watch(problem: str, submissions: Sequence[str], judge_once: Callable[[], Status]) -> Status:
    """Judges the entries again after each save. Ctrl-C ends it, with the status of the last run."""
    from judge.cli.watch import Watcher

    watcher = Watcher(problem, submissions)
    watcher.remember()
    status = judge_once()
    with suppress(KeyboardInterrupt):
        while True:
            tell("Watching for changes. Ctrl-C stops.")
            watcher.wait()
            watcher.remember()
            try:
                status = judge_once()
            except UsageError as error:
                tell(f"Error: {error}")
                status = Status.USAGE
    return status
