"""`Session` and `evaluate`."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

from typing_extensions import Self, Unpack

from judge.common.errors import UsageError
from judge.results.result import Result
from judge.session.keywords import Keywords, PathLike, check_request


class _Judge(Protocol):
    def evaluate_all(self, problem: PathLike, submissions: Sequence[PathLike], keywords: Keywords) -> list[Result]: ...

    def close(self) -> None: ...


class Session:
    """Judges entries one after another on one device, and keeps its processes warm in between.

    Several threads may call it. The entries of those that wait for the device are built meanwhile. With `server`, the
    address of a `judge serve`, they are judged there, with the token in the variable JUDGE_TOKEN.
    """

    def __init__(self, device: str = "auto", *, sandbox: bool = True, server: str | None = None) -> None:
        self._judge: _Judge
        # Imported late, since a server's client may lack what judging here needs.
        if server is None:
            if sys.platform != "linux" or not find_spec("torch"):
                raise UsageError(
                    "Judging on this machine needs torch, and Linux or WSL2. To use a server, add --server URL."
                )
            from judge.session.local import LocalJudge

            self._judge = LocalJudge(device, sandbox, keep_warm=not isinstance(self, SingleRun))
        else:
            from judge.session.on_server import ServerJudge

            self._judge = ServerJudge(server, device, sandbox)

    def evaluate(self, problem: PathLike, submission: PathLike, **keywords: Unpack[Keywords]) -> Result:
        """Judges one entry. A string with a line break is source text, and not a path.

        Every verdict is returned. Wrong usage raises UsageError, and an invalid problem ProblemError.
        """
        return self.evaluate_all(problem, [submission], **keywords)[0]

    def evaluate_all(
        self, problem: PathLike, submissions: Sequence[PathLike], **keywords: Unpack[Keywords]
    ) -> list[Result]:
        """Judges entries one after another, on the same inputs. If there are several, none is ranked."""
        check_request(submissions, keywords)
        return self._judge.evaluate_all(problem, submissions, keywords)

    def close(self) -> None:
        """Ends the warm processes. A later `evaluate` starts new ones."""
        self._judge.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class SingleRun(Session):
    """A session for one entry, which spends nothing on being ready for another."""


def evaluate(
    problem: PathLike,
    submission: PathLike,
    *,
    device: str = "auto",
    sandbox: bool = True,
    server: str | None = None,
    **keywords: Unpack[Keywords],
) -> Result:
    """Judges one entry in a session of its own. See `Session.evaluate`."""
    with SingleRun(device, sandbox=sandbox, server=server) as session:
        return session.evaluate(problem, submission, **keywords)
