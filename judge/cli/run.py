"""`judge run`."""

from typing import Any

import click

from judge.cli.output import Status, json_option, print_json


@click.command()
@click.argument("problem")
@click.argument("submission")
@click.option("--device", default="auto", metavar="auto|cuda|cuda:N|cpu", help="auto takes a GPU if there is one.")
@json_option
@click.option("--author", metavar="NAME", help="The default is git's user.name, else the login name.")
@click.option("--seed", type=int, metavar="N", help="Replay the run that had this seed. It is not ranked.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For all of the entry's work, builds aside.")
@click.option("--no-record", is_flag=True, help="Write nothing to the leaderboard.")
@click.option("--publish", is_flag=True, help="Record in leaderboard/results/, to be committed.")
@click.option(
    "--save-failure",
    is_flag=False,
    flag_value="failure.pt",
    metavar="[FILE]",
    help="Keep the inputs of a failing call, by default in failure.pt.",
)
@click.option("--replay", metavar="FILE", help="Begin with the inputs that --save-failure kept.")
def run(problem: str, submission: str, device: str, as_json: bool, no_record: bool, **options: Any) -> Status:
    """Check and time one entry.

    PROBLEM is an id such as S1/37, a folder that holds reference.py, or one .py file.
    SUBMISSION is a Python file that defines ModelNew.
    """
    from judge.cli.progress import showing_progress
    from judge.cli.report import print_report
    from judge.results.result import Verdict
    from judge.session.session import Session

    with Session(device) as session:
        with showing_progress() as progress:
            result = session.evaluate(problem, submission, record=not no_record, progress=progress, **options)
        if as_json:
            print_json(result.to_dict())
        else:
            again = ["judge", "run", problem, submission, *(["--device", device] if device != "auto" else [])]
            again += ["--replay", options["replay"]] if options["replay"] else ["--seed", str(result.seed)]
            print_report(result, submission, again)
    if result.verdict is Verdict.JUDGE_ERROR:
        return Status.JUDGE_FAILED
    return Status.OK if result.accepted else Status.REJECTED
