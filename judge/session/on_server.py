"""Has a server judge a session's entries. It needs no torch, no compiler and no Linux."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from judge.common.errors import UsageError
from judge.problems.problem import loose_id, read_problem
from judge.remote.api import Status
from judge.remote.client import Client
from judge.results.result import Result
from judge.session.keywords import Keywords, PathLike, entries_of, is_text, progress_of

_SENT = ("publish", "record", "timing", "mode", "seed", "time_limit", "stock_build", "time_compiled")
_ONLY_HERE = {
    "author": "the result gets the name that belongs to your token",
    "save_failure": "the inputs stay on the server. --seed repeats them",
    "replay": "the server takes no inputs. --seed repeats those of an earlier run",
    "allow_unconfined": "the server decides on its sandbox",
}


class ServerJudge:
    def __init__(self, server: str, device: str, sandbox: bool) -> None:
        if device != "auto" or not sandbox:
            option = "--device" if sandbox else "--no-sandbox"
            raise UsageError(f"{option} cannot go with --server, since the server decides how it runs entries.")
        self._client = Client(server)

    def evaluate_all(self, problem: PathLike, submissions: Sequence[PathLike], keywords: Keywords) -> list[Result]:
        for name, reason in _ONLY_HERE.items():
            if keywords.get(name):
                raise UsageError(f"--{name.replace('_', '-')} cannot go with --server, since {reason}.")
        options = _problem_fields(problem) | {
            name: value for name in _SENT if (value := keywords.get(name)) is not None
        }
        entries, results = entries_of(submissions), []
        options["compared"] = len(entries) > 1 and "seed" not in options
        for entry in entries:
            status = self._client.judge(entry, progress_of(entry, keywords, len(entries) > 1), **options)
            assert status.result is not None
            results.append(status.result)
            options["seed"] = status.result.seed
        return results

    def profile(self, problem: PathLike, submission: PathLike, keywords: Keywords) -> Status:
        [entry] = entries_of([submission])
        options = {"seed": keywords.get("seed"), "time_limit": keywords.get("time_limit"), **_problem_fields(problem)}
        return self._client.judge(entry, progress_of(entry, keywords, False), profile=True, record=False, **options)

    def close(self) -> None:
        """Does nothing, since no connection stays open."""


def _problem_fields(problem: PathLike) -> dict[str, Any]:
    """Names one of the server's problems, or holds the text of a problem that is given as text or as one file."""
    if is_text(problem):
        return {"reference": str(problem)}
    if (file := Path(os.path.expanduser(problem))).suffix != ".py" or file.with_name("problem.yaml").exists():
        return {"problem": os.fspath(problem)}
    found = read_problem(loose_id(file.absolute()), file)
    if len(found.sources.files) > 1 or found.hidden_tests:
        raise UsageError(f"{problem} uses other files, and a server takes a problem only as one text.")
    return {"reference": found.sources.files[found.sources.main].decode(), "mode": found.mode}
