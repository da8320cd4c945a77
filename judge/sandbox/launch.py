"""Starts and stops the fork server."""

import importlib.util
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from judge.devices.host import memory_file
from judge.sandbox import bytecode
from judge.sandbox.environment import passed_variables
from judge.sandbox.process import Spawner

_STOP_WITHIN_S = 40
_LOWEST_PRIORITY = 19


class ForkServer:
    def __init__(self, modules: Sequence[str], cache: Path, confining: bool) -> None:
        """Starts the server and returns at once. Requests wait until it has imported `modules`."""
        control, far_control = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._errors = open(memory_file("errors"), "r+b")  # noqa: SIM115
        environment = _environment(cache, confining)
        with far_control:
            self._process = subprocess.Popen(
                [sys.executable, str(Path(__file__).with_name("boot.py")), str(far_control.fileno()), *modules],
                stdin=subprocess.DEVNULL,
                stdout=self._errors,
                stderr=self._errors,
                pass_fds=[far_control.fileno()],
                env=environment,
                # Ctrl-C must reach only the owner, which then stops everything in order.
                start_new_session=True,
            )
        self.spawner = Spawner(control)
        folder = environment.get(bytecode.FOLDER_VARIABLE)
        self._compiling = None
        if folder and not bytecode.is_complete(Path(folder)):
            self._compiling = self.spawner.spawn(bytecode.__name__)

    def give_way(self) -> None:
        """Lowers its priority, so that its processes get the cores only when others do not need them."""
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)
            # The owner may be nearly as low already, as Ray's workers are. The idle class lies below all priorities.
            if os.getpriority(os.PRIO_PROCESS, 0) > 0:
                os.sched_setscheduler(self._process.pid, os.SCHED_IDLE, os.sched_param(0))

    def last_words(self) -> str:
        """Gives what the server printed, which is nothing unless it failed."""
        return os.pread(self._errors.fileno(), 2**16, 0).decode(errors="replace")

    def close(self) -> None:
        """Stops the server, and returns when all its processes are gone. Close those first."""
        if self._compiling:
            self._compiling.close()
        self.spawner.stop_server()
        self._process.terminate()
        try:
            self._process.wait(_STOP_WITHIN_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._errors.close()


def _environment(cache: Path, confining: bool) -> dict[str, str]:
    environment = passed_variables() if confining else dict(os.environ)
    # Unbuffered, so that a crash loses nothing that was printed.
    environment |= {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8:replace"}
    torch = importlib.util.find_spec("torch")
    if torch and torch.cached and not os.path.exists(torch.cached):
        # Images often ship torch without bytecode, and compiling it takes most of the import.
        environment[bytecode.FOLDER_VARIABLE] = str(cache / "bytecode")
    return environment
