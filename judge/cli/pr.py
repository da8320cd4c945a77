"""Implements `judge pr`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING

import click

from judge.cli.output import Status, device_option, json_option, print_json, tell
from judge.common.errors import JudgeError, UsageError

if TYPE_CHECKING:
    from judge.contest.pulls.git import Repository
    from judge.contest.pulls.hosts import Host
    from judge.contest.pulls.report import Report

_FILE = click.Path(dir_okay=False, path_type=Path)
_EXCLUDES = {
    "--base": ("NUMBER", "--open", "--save", "--post", "--host", "--repo", "--api-url"),
    "--open": ("NUMBER", "--publish", "--post"),
    "--post": ("--save",),
}


@click.command()
@click.argument("number", type=click.IntRange(1), required=False)
@click.option("--open", "every_open", is_flag=True, help="Judge every open pull request that lacks a verdict.")
@click.option(
    "--publish",
    is_flag=True,
    help="Judge the merged pull requests that have no results yet, and push their results. "
    "With --base, record the results in leaderboard/ and push nothing.",
)
@click.option(
    "--base",
    metavar="REF",
    help="Judge a local branch as if it were a pull request into REF, and print the comment instead of posting it.",
)
@click.option("--head", metavar="REF", help="With --base: the branch or commit to judge. The default is HEAD.")
@click.option("--author", metavar="NAME", help="With --base: the author to credit with the entries.")
@click.option(
    "--received",
    metavar="TIME",
    help="With --base: when the work was handed in, such as '2026-01-31 18:00+08:00'. The default is now.",
)
@click.option("--save", type=_FILE, help="Write the verdicts to FILE, instead of posting or publishing them.")
@click.option("--post", type=_FILE, help="Post or publish the verdicts that --save wrote to FILE, without judging.")
@click.option(
    "--host",
    "kind",
    type=click.Choice(["github", "gitee"], case_sensitive=False),
    help="Where the repository is hosted. The default comes from the git remote `origin`.",
)
@click.option("--repo", metavar="OWNER/NAME", help="The repository. The default comes from the git remote `origin`.")
@click.option("--api-url", metavar="URL", help="The address of the host's API, if you run your own GitHub or Gitee.")
@click.option("--allow-unconfined", is_flag=True, help="Run even if this machine offers only part of the sandbox.")
@device_option
@json_option
def pr(
    number: int | None,
    every_open: bool,
    publish: bool,
    base: str | None,
    head: str | None,
    author: str | None,
    received: str | None,
    save: Path | None,
    post: Path | None,
    kind: str | None,
    repo: str | None,
    api_url: str | None,
    allow_unconfined: bool,
    device: str,
    as_json: bool,
) -> Status:
    """Judge a pull request against the base branch, and post the verdict as a comment.

    NUMBER is the pull request's number. In a GitHub workflow it defaults to the pull request that started the
    workflow. Put an access token in GITHUB_TOKEN or GITEE_TOKEN.

    To try a branch on your own machine, with no token, run `judge pr --base main`.
    """
    from judge.contest.pulls.bot import Bot
    from judge.contest.pulls.comment import comment_on
    from judge.contest.pulls.event import read_event
    from judge.contest.pulls.git import Repository
    from judge.contest.pulls.location import find_host

    _refuse_mixed_options()
    bot = Bot(Repository(), device, allow_unconfined, tell)
    if base is not None:
        judged = bot.between_refs(base, head or "HEAD", author or "", _time_of_receipt(received), publish)
        found = _recorded(bot.repository, judged)
    else:
        host = find_host(bot.repository, kind or "", repo or "", api_url or "", tell)
        if not save:
            host.require_token()
        subject = None if number or every_open or publish else read_event()
        if subject:
            number = subject if isinstance(subject, int) else subject.open_pull(host)
        if subject and not number:
            found = iter(())
        elif post:
            found = _saved_earlier(post, number, publish)
        elif number:
            found = bot.one(host, number, publish)
        elif every_open or publish:
            found = bot.every_merged(host) if publish else bot.every_open(host, may_post=not save)
        else:
            raise UsageError("Give a pull request's NUMBER, or --open, --publish or --base.")
        found = _saved(found, save) if save else _delivered(found, bot.repository, host)
    reports = []
    for report in found:
        reports.append(report)
        if not as_json:
            click.echo(f"{comment_on(report)}\n")
    if as_json:
        print_json({"pull_requests": [report.to_dict() | {"comment": comment_on(report)} for report in reports]})
    elif not reports:
        click.echo("No pull request is waiting.")
    return Status.OK if post else _status(reports)


def _refuse_mixed_options() -> None:
    context = click.get_current_context()
    given = {
        "NUMBER" if each.name == "number" else each.opts[0]
        for each in context.command.params
        if context.params[str(each.name)] not in (None, False)
    }
    for option in given & _EXCLUDES.keys():
        if others := sorted(given.intersection(_EXCLUDES[option])):
            raise UsageError(f"{option} cannot go with {others[0]}.")
    if "--base" not in given and given & {"--head", "--author"}:
        raise UsageError("--head and --author go with --base. Otherwise the author is whoever opened the pull request.")
    if "--base" not in given and "--received" in given:
        raise UsageError("--received goes with --base. Otherwise an entry dates from when GitHub or Gitee received it.")


def _time_of_receipt(typed: str | None) -> str:
    from judge.problems.contest_settings import parse_time, timestamp
    from judge.problems.dates import DateError

    now = timestamp(datetime.now(timezone.utc))
    try:
        received_at = now if typed is None else parse_time(typed)
    except DateError as error:
        raise UsageError(f"--received must be like 2030-01-31 18:00+08:00, not {typed!r}. {error}") from None
    if received_at > now:
        raise UsageError(f"--received is {received_at[:19]}Z, in the future. A time without an offset is in UTC.")
    return received_at


def _recorded(repository: "Repository", reports: Iterable["Report"]) -> Iterator["Report"]:
    from judge.problems.contest import Contest
    from judge.results.store import Store, StoreError

    contest = Contest(repository.root)
    for report in reports:
        try:
            if report.to_publish:
                Store(contest.leaderboard).record(report.to_publish, True, contest.settings())
        except StoreError as error:
            report = replace(report, troubles=(*report.troubles, str(error)))
        yield report


def _saved(reports: Iterable["Report"], file: Path) -> Iterator["Report"]:
    from judge.contest.pulls.report import save_reports

    done: list[Report] = []
    save_reports(done, file)
    for report in reports:
        done.append(report)
        save_reports(done, file)
        yield report


def _saved_earlier(file: Path, number: int | None, publish: bool) -> Iterator["Report"]:
    from judge.contest.pulls.report import load_reports

    reports = load_reports(file)
    # The file must not turn a job that comments on one pull request to anything else.
    if any(report.publishing != publish or number not in (None, report.number) for report in reports):
        raise UsageError(f"{file} was saved for another pull request, or {'without' if publish else 'with'} --publish.")
    return iter(reports)


def _delivered(reports: Iterable["Report"], repository: "Repository", host: "Host") -> Iterator["Report"]:
    from judge.common.files import locked
    from judge.contest.pulls import delivery

    unposted = []
    # A timer may fire while its last run is still at work.
    with locked(repository.git_folder):
        for report in reports:
            delivery.push_results(repository, host.branch, report)
            try:
                delivery.post(host, report)
            except JudgeError as error:
                unposted.append(f"The verdict on pull request {report.number} was not posted: {error}")
            yield report
    if unposted:
        raise JudgeError("\n".join(unposted))


def _status(reports: list["Report"]) -> Status:
    if any(report.scored and report.is_incomplete for report in reports):
        return Status.JUDGE_FAILED
    return Status.REJECTED if any(report.status in ("rejected", "refused") for report in reports) else Status.OK
