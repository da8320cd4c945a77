"""Finds the web address of the repository that takes a contest's entries."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

from judge.problems.contest_settings import ContestSettings

# Only the host and the name are taken, since a remote's address may hold a token.
_ON_A_KNOWN_HOST = re.compile(
    r"(?:^|[/@])((?:github|gitee)\.com)(?::\d+)?[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII
)


def repository_of(root: Path, settings: ContestSettings) -> str:
    """Gives the one in the settings, or else the remote `origin` if it is on GitHub or Gitee, or else ""."""
    if settings.repository or not (root / ".git").exists():
        return settings.repository
    with suppress(OSError):
        done = subprocess.run(["git", "config", "--get", "remote.origin.url"], cwd=root, capture_output=True)
        if found := _ON_A_KNOWN_HOST.search(done.stdout.decode(errors="replace").strip()):
            return f"https://{found[1]}/{found[2]}"
    return ""
