"""Checks what a client has sent, and reads its entry. Nothing in an order can name a path on the server."""

import base64
import tempfile
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

from judge.common.errors import UsageError
from judge.common.text import shortened
from judge.problems.sources import Sources, read_sources
from judge.remote.api import Order
from judge.remote.client import require_within_limits
from judge.scheduling.request import check_options, checked_timing
from judge.server.refusal import RefusalError
from judge.server.tokens import Person

_LONGEST_KEY, _LONGEST_NAME, _DEEPEST = 200, 200, 10
_LONGEST_S, _LONGEST_TRUSTED_S = 60, 3600


def check_order(order: Order, person: Person) -> None:
    if not (0 < len(order.key) <= _LONGEST_KEY and order.key.isprintable()):
        raise UsageError(f"The key must have 1 to {_LONGEST_KEY} visible characters.")
    if bool(order.problem) == bool(order.reference):
        raise UsageError("Name a problem, or send a reference, and not both.")
    check_options(order.seed, order.time_limit, order.record, order.publish, replaying=False)
    checked_timing(order.timing, order.publish)
    if order.publish and (order.reference or order.mode or order.time_limit):
        raise UsageError("A published entry is judged on one of the contest's problems, in its mode and time limit.")
    if order.publish and (order.profile or order.compared):
        raise UsageError("A published entry can be neither profiled nor compared in the same run.")
    if not person.is_trusted and (order.reference or order.time_compiled):
        asked = "A problem as text" if order.reference else "--time-compiled"
        raise RefusalError(HTTPStatus.FORBIDDEN, f"{asked} needs a trusted token.")
    if (order.time_limit or 0) > (longest := _LONGEST_TRUSTED_S if person.is_trusted else _LONGEST_S):
        raise UsageError(f"With this token, the time limit can be at most {longest} s.")


def entry_of(order: Order) -> Sources:
    """Reads the entry as `judge run` would from a folder with these files."""
    try:
        files = {_checked_name(name): base64.b64decode(content, validate=True) for name, content in order.files.items()}
    except ValueError:
        raise UsageError("Each file's content must be in Base64.") from None
    require_within_limits(files)
    if order.main not in files:
        raise UsageError(f"The main file {shortened(order.main, 60)!r} is not among the files.")
    if "/" in order.main or any(str(folder) in files for name in files for folder in Path(name).parents):
        raise UsageError("The main file must lie in no folder, and no file may have the name of a folder.")
    with tempfile.TemporaryDirectory() as folder:
        Sources(folder, order.main, files).write(Path(folder))
        try:
            return replace(read_sources(Path(folder, order.main)), folder=".")
        except UsageError as error:
            raise UsageError(str(error).replace(f"{folder}/", "")) from None


def _checked_name(name: str) -> str:
    parts = name.split("/")
    # A leading dot also keeps out files that git would act on, once an entry is published.
    is_plain = name.isprintable() and "\\" not in name and all(part and not part.startswith(".") for part in parts)
    if not is_plain or len(parts) > _DEEPEST or len(name.encode()) > _LONGEST_NAME:
        rule = f"a relative path of at most {_LONGEST_NAME} bytes, of which no part begins with a dot"
        raise UsageError(f"The file name {shortened(name, 60)!r} must be {rule}.")
    return name
