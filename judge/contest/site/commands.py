"""Writes the commands that a reader can copy from a page. Whatever an entrant has named stays one argument."""

import shlex

from judge.contest.site.downloads import Download


def run_command(problem: str, entry: str, seed: int | None = None) -> str:
    replay = [] if seed is None else ["--seed", str(seed)]
    return shlex.join(["judge", "run", _no_option(problem, "problems/"), _no_option(entry, "./"), *replay])


def unpack_command(download: Download) -> str:
    return shlex.join(["unzip", download.name])


def clone_command(repository: str) -> str:
    folder = repository.rstrip("/").rpartition("/")[2].removesuffix(".git")
    return f"git clone {shlex.quote(repository)} && cd {shlex.quote(_no_option(folder, './'))}"


def _no_option(path: str, folder: str) -> str:
    return folder + path if path.startswith(("-", "~")) else path
