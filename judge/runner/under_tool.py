"""Runs a probe under ncu or compute-sanitizer.

CUDA does not start in the child of a confined process. So the tool stays outside, and the probe confines itself
before it loads anything.
"""

import json
import os
import socket
import sys
from pathlib import Path

from judge.sandbox.confinement import confine

ORDER_VARIABLE = "JUDGE_TOOL_ORDER"
"""JSON: the tool's command, and what the probe may read."""
_START = f"""
import sys
sys.path[:] = [{str(Path(__file__).parents[2])!r}, *filter(None, sys.path)]  # Without the working directory.
import {__name__} as it
it.inside()
"""


def main(connection: socket.socket, spawner: object, scratch: Path) -> None:
    command, _ = json.loads(os.environ[ORDER_VARIABLE])
    os.dup2(connection.fileno(), 0)  # The tools hand on no other descriptor for sure.
    os.environ.update(HOME=str(scratch), PYTHONDONTWRITEBYTECODE="1")
    os.execv(command[0], [*command, sys.executable, "-c", _START])


def inside() -> None:
    del sys.path[0]
    _, readable = json.loads(os.environ.pop(ORDER_VARIABLE))
    connection, scratch = socket.socket(fileno=os.dup(0)), Path.cwd()
    with open(os.devnull, "r+b") as nothing:
        for stream in range(3):
            os.dup2(nothing.fileno(), stream)  # What is printed is then the tool's alone.
    if readable is not None:
        confine(scratch, readable)
    from judge.runner import probe

    probe.main(connection, None, scratch)
    os._exit(0)
