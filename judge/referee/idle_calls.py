"""Calls that run no model, for measuring a runner itself. An entry's runner is trusted only until it is loaded."""

from collections.abc import Iterator
from contextlib import contextmanager

from judge.common.errors import JudgeError
from judge.protocol.messages import Call, Timing
from judge.protocol.values import Container
from judge.referee.batches import Driver
from judge.referee.cpu_clock import CpuClock
from judge.referee.endings import RejectionError
from judge.referee.remote import Remote

IDLE_CALL = Call(Container("tuple", ()), Container("tuple", ()))
_LIMIT_S = 60.0


@contextmanager
def idle_driver(remote: Remote, stand_in: int) -> Iterator[Driver]:
    """Its calls have the device to themselves. Neither their time nor their failure is held against a model."""
    clock = remote.used_s, remote.limit_s
    remote.used_s, remote.limit_s = 0.0, _LIMIT_S
    try:
        with remote.lock.exclusive():
            yield Driver(remote, Timing.GATED, CpuClock(remote, remote.arena), stand_in=stand_in)
    except RejectionError as error:
        raise JudgeError(f"a runner failed before the entry was loaded: {error.message}") from None
    remote.used_s, remote.limit_s = clock
