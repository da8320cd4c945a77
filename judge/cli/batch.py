"""Implements `judge batch`."""

import math
import sys
from contextlib import closing, redirect_stdout, suppress
from typing import TYPE_CHECKING

import click

from judge.cli.output import Status, json_option, print_json, tell
from judge.common.errors import UsageError

if TYPE_CHECKING:
    from judge.batch.tasks import WorkerPool
    from judge.problems.problem import Cast
    from judge.problems.settings import Mode

_DEFAULT_TOLERANCE = "default"

problems_option = click.option(
    "--problems",
    multiple=True,
    metavar="LIST",
    help="Score a batch over only these problems, such as level1/1-20,level2/7. `attempted` stands for those that "
    "have entries, and @FILE for those listed in a file.",
)


@click.command()
@click.argument("problems")
@click.argument("runs")
@click.option("--out", metavar="DIR", required=True, help="The folder for the results.")
@click.option(
    "--device",
    default="auto",
    metavar="auto|cuda|cuda:N|cpu",
    help="Where to judge. The default, auto, uses every GPU, or the CPU if there is none.",
)
@click.option(
    "--mode",
    type=click.Choice(["train", "eval"], case_sensitive=False),
    help="Run the models in this mode, whatever each problem says.",
)
@click.option(
    "--precision",
    type=click.Choice(["fp32", "fp16", "bf16"], case_sensitive=False),
    help="Cast floating-point weights and inputs to this type.",
)
@click.option(
    "--allclose",
    is_flag=False,
    flag_value=_DEFAULT_TOLERANCE,
    metavar="[TOLERANCE]",
    help="Compare outputs with torch.allclose, as KernelBench does. The default tolerance is 1e-4, or 1e-2 in half "
    "precision.",
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="Limit each entry's time, not counting builds.")
@click.option(
    "--no-check", is_flag=True, help="Skip checking whether trivial answers, such as all zeros, pass each problem."
)
@click.option("--ray", "address", metavar="ADDRESS", help="Judge on the Ray cluster at this address.")
@click.option("--no-sandbox", is_flag=True, help="Run entries, problems and compilers with your own rights.")
@json_option
def batch(
    problems: str,
    runs: str,
    out: str,
    device: str,
    mode: "Mode | None",
    precision: "Cast | None",
    allclose: str | None,
    time_limit: float | None,
    no_check: bool,
    address: str | None,
    no_sandbox: bool,
    as_json: bool,
) -> Status:
    """Judge a folder of entries, and score them.

    PROBLEMS is a contest, or a checkout of KernelBench or of GPU MODE's problems. RUNS is a folder of entries. Each
    lies in a folder named as its problem's id, or is named level_<L>_problem_<P>_sample_<S>_kernel.py. Files with such
    names are scored by folder, so that each run of a generator gets a score of its own.

    If the batch is stopped, run the same command again to resume. Afterwards, `judge board DIR` compares the runs, and
    `judge site DIR --out SITE` writes pages to browse.

    The exit status is 0 whatever the verdicts, and 3 if the judge itself failed on an entry.
    """
    from judge.batch.finding import find
    from judge.batch.folder import Rules, opened
    from judge.batch.ledger import Ledger
    from judge.batch.running import Batch
    from judge.common.codec import encode
    from judge.scheduling.request import check_options, checked_device

    check_options(None, time_limit, record=False, publish=False, replaying=False)
    device, rules = checked_device(device), Rules(mode, precision, allclose is not None, _tolerance(allclose))
    found = find(problems, runs)
    for skipped in found.skipped:
        tell(f"Skipped {skipped.path}: {skipped.reason}")
    with opened(out, rules) as folder:
        ledger = Ledger(found, folder, time_limit)
        # Ray reports a lost worker on standard output.
        with redirect_stdout(sys.stderr), closing(_worker_pool(address, device, not no_sandbox)) as pool:
            # These import pandas, which takes seconds where it has no bytecode. The referees start meanwhile.
            from judge.batch.report import Report
            from judge.batch.summary import write_up
            from judge.cli.batch_report import print_summary, showing_steps

            with showing_steps() as (say, show):
                models = Batch(ledger, pool, not no_sandbox, say, show).run(check=not no_check)
        report = Report(folder, ledger.manifest)
        summary = write_up(report, found)
    if as_json:
        print_json(encode(summary))
    else:
        print_summary(report, out)
    failed = any(score.unjudged_entries for score in summary.scores if score.device in models)
    return Status.JUDGE_FAILED if failed else Status.OK


def _tolerance(given: str | None) -> float | None:
    if given is None or given == _DEFAULT_TOLERANCE:
        return None
    with suppress(ValueError):
        if 0 < (tolerance := float(given)) < math.inf:
            return tolerance
    raise UsageError(f"--allclose takes a tolerance above 0, such as 1e-2, or no value. It got {given!r}.")


def _worker_pool(address: str | None, device: str, sandbox: bool) -> "WorkerPool":
    from judge.batch.cluster import RayWorkerPool
    from judge.batch.device_worker import LocalWorkerPool

    return LocalWorkerPool(device, sandbox) if address is None else RayWorkerPool(address, device, sandbox, tell)
