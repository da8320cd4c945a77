"""The referee process: judges one job after another on one device. It runs no foreign code."""

import gc
import os
import shutil
import socket
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from judge.builder.toolchain import find_compiler, find_ninja, find_nvcc
from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable
from judge.devices.base import Device
from judge.devices.choice import open_device
from judge.protocol.channel import Channel
from judge.protocol.jobs import DEVICE_VARIABLE, Job, Judged, Progress, Refused
from judge.referee.conclusion import judge_job
from judge.referee.pool import RunnerPool
from judge.referee.venue import Venue
from judge.sandbox.process import Spawner
from judge.sandbox.readable import readable_paths

_IDLE_S = 0.25
_PROGRAM_VARIABLES = ("CC", "NVCC_CCBIN", "TRITON_PTXAS_PATH")


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    serve(connection, spawner, scratch, judge_job)


def serve(connection: socket.socket, spawner: Spawner, scratch: Path, work: Callable[[Venue], Judged]) -> None:
    channel: Channel[Job] = Channel(connection, Job)
    sending = threading.Lock()
    device: Device | None = None
    pool: RunnerPool | None = None

    def progress(text: str) -> None:
        with sending:
            channel.send(Progress(text))

    job = channel.receive()
    while True:
        try:
            device = device or open_device(os.environ[DEVICE_VARIABLE])
            confining = confining_spawner(spawner, job, scratch.parent)
            pool = pool or RunnerPool(device, confining, job.in_bulk)
            pool.use(confining)
            channel.send(work(Venue(device, confining, pool, job, progress, failed_builds=dict(job.failed_builds))))
            gc.collect()  # A run's parts refer to each other, and hold files and device memory.
            device.release_cached_memory()
        except UsageError as error:
            channel.send(Refused(printable(str(error)), isinstance(error, ProblemError)))
        except Exception as error:
            cause = f"the referee failed: {type(error).__name__}: {error}".splitlines()[0]
            blank = replace(job.blank, device=device.info) if device else job.blank
            channel.send(Judged(replace(blank, message=printable(cause), log=printable(traceback.format_exc()))))
        job = _next_job(channel, job, pool)


def confining_spawner(spawner: Spawner, job: Job, temporary: Path) -> Spawner:
    if job.private is None:
        return spawner
    with suppress(OSError):
        Path(job.cache, "runtime").mkdir(parents=True, exist_ok=True)  # Runners start before anything is built there.
    return spawner.confining(_readable(job.cache, (*job.private, str(temporary))))


@lru_cache(64)
def _readable(cache: str, private: tuple[str, ...]) -> tuple[str, ...]:
    programs = [tool.path for tool in (find_compiler(), find_ninja(), find_nvcc()) if tool]
    programs += filter(None, (shutil.which(os.environ.get(name, "")) for name in _PROGRAM_VARIABLES))
    return readable_paths(programs, [Path(cache, "runtime"), Path(cache, "bytecode")], [cache, *private])


def _next_job(channel: Channel[Job], last: Job, pool: RunnerPool | None) -> Job:
    """Starts spare runners meanwhile, once it seems that no job is about to need the device."""
    while pool and last.keep_warm:
        if job := channel.poll(_IDLE_S if pool.spares else 0):
            return job
        if not pool.top_up(Path(last.cache)):
            break
    return channel.receive()
