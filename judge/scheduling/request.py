"""Checks what a caller asked for, and turns it into a job."""

import getpass
import math
import os
import platform
import re
import secrets
import subprocess
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import get_args

from judge import __version__
from judge.builder.cache import cache_folder
from judge.common.errors import UsageError
from judge.common.text import printable
from judge.problems.contest import Contest
from judge.problems.contest_settings import timestamp
from judge.problems.problem import Problem
from judge.problems.settings import Mode
from judge.problems.sources import Sources
from judge.protocol.jobs import Job, PolicyName
from judge.results.result import DeviceInfo, Result, ToolchainInfo, Verdict
from judge.sandbox import confinement

# Every JSON reader holds integers of this size exactly.
_SEED_BITS = 53


def checked_device(device: str) -> str:
    name = str(device).strip().lower()
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", name):
        raise UsageError(f"The device must be auto, cuda, cuda:N or cpu, not {device!r}.")
    return name


def checked_mode(mode: Mode | None) -> Mode | None:
    if mode not in (None, *get_args(Mode)):
        raise UsageError(f"The mode must be train or eval, not {mode!r}.")
    return mode


def checked_timing(timing: PolicyName, publish: bool) -> PolicyName:
    if timing not in get_args(PolicyName):
        raise UsageError(f"The timing must be full or quick, not {timing!r}.")
    if publish and timing != "full":
        raise UsageError("--publish refuses --timing quick: a rank needs the full precision.")
    return timing


def check_options(seed: int | None, time_limit: float | None, record: bool, publish: bool, replaying: bool) -> None:
    if seed is not None and not (isinstance(seed, int) and 0 <= seed < 2**63):
        raise UsageError(f"The seed must be a whole number from 0 to 2^63 - 1, not {seed!r}.")
    if time_limit is not None and not (isinstance(time_limit, int | float) and 0 < time_limit < math.inf):
        raise UsageError(f"The time limit must be a number of seconds above 0, not {time_limit!r}.")
    if publish and (seed is not None or replaying):
        raise UsageError("--publish refuses --seed and --replay: a published result needs inputs that nobody knew.")
    if publish and not record:
        raise UsageError("--publish records the result, so it cannot go with --no-record.")
    if seed is not None and replaying:
        raise UsageError("--replay brings its own seed, so it cannot go with --seed.")


def failure_path(given: str | os.PathLike[str]) -> str:
    path = Path(given).expanduser().absolute()
    return str(path / "failure.pt" if path.is_dir() or os.fspath(given).endswith("/") else path)


def require_sandbox(command: str, sandbox: bool = True) -> None:
    if not sandbox or confinement.isolation() != confinement.WHOLE:
        cause = "this system does not offer the whole of it (see `judge doctor`)" if sandbox else "it is turned off"
        raise UsageError(f"{command} needs the sandbox, and {cause}. Add --allow-unconfined if you trust the entry.")


def plain_job(problem: Problem, entry: Sources, blank: Result, sandbox: bool, private: tuple[str, ...] = ()) -> Job:
    if problem.hidden_tests:
        private = (*private, os.path.abspath(problem.hidden_tests.folder))
    hidden = (*_private_folders(Contest.find(), entry), *private) if sandbox else None
    return Job(problem, entry, blank, str(cache_folder()), hidden)


def _private_folders(contest: Contest, entry: Sources) -> tuple[str, ...]:
    # Outside a contest the root is just the current folder, which may be part of the system.
    results = contest.root if os.path.isdir(contest.root / "problems") else contest.leaderboard
    return tuple(os.path.abspath(path) for path in (os.path.expanduser("~"), results, entry.folder))


def blank_result(
    problem: Problem, entry: Sources, device: str, author: str | None, seed: int | None, sandbox: bool
) -> Result:
    now = datetime.now(timezone.utc)
    return Result(
        id=f"{now:%Y%m%dT%H%M%SZ}-{secrets.token_hex(6)}",
        problem=printable(problem.id),
        verdict=Verdict.JUDGE_ERROR,
        message="",
        device=DeviceInfo("cuda" if device.startswith("cuda") else "cpu", "unknown"),
        isolation=confinement.isolation() if sandbox else confinement.NONE,
        toolchain=ToolchainInfo(__version__, platform.python_version()),
        mode=problem.mode,
        seed=secrets.randbits(_SEED_BITS) if seed is None else int(seed),
        entry=printable(entry.main),
        author=printable(" ".join((author or "").split()) or default_author()),
        created_at=timestamp(now),
        problem_hash=problem.digest(),
        rules_hash=problem.rules_digest(),
        had_hidden_tests=problem.hidden_tests is not None,
        entry_hash=entry.digest(),
        entry_files=entry.names(),
    )


def default_author() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        git = subprocess.run(["git", "config", "user.name"], capture_output=True, timeout=5, check=True)
        if name := git.stdout.decode(errors="replace").strip():
            return name
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "anonymous"
