"""The referee process: judges one job after another on one device. It runs no foreign code."""

import gc
import logging
import os
import socket
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from judge.common.errors import ProblemError, UsageError
from judge.common.text import printable
from judge.devices.base import Device
from judge.devices.choice import open_device
from judge.evaluation.decide import decide
from judge.evaluation.evaluate import evaluate
from judge.protocol.channel import Channel
from judge.protocol.jobs import DEVICE_VARIABLE, Job, Judged, Logged, Progress, Refused
from judge.sandbox.process import Spawner
from judge.workers.confining import confining_spawner
from judge.workers.context import RunContext
from judge.workers.endings import NeedsTorchsWeightsError
from judge.workers.pool import RunnerPool

_IDLE_S = 0.25


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    serve(connection, spawner, scratch, judge_job)


def judge_job(context: RunContext) -> Judged:
    return decide(context.job, evaluate(context))


class _ToTheCaller(logging.Handler):
    def __init__(self, send: Callable[[Logged], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(Logged(record.name, record.levelno, record.getMessage()))


def serve(connection: socket.socket, spawner: Spawner, scratch: Path, work: Callable[[RunContext], Judged]) -> None:
    channel: Channel[Job] = Channel(connection, Job)
    sending = threading.Lock()
    device: Device | None = None
    pool: RunnerPool | None = None

    def send(report: Progress | Logged) -> None:
        with sending:
            channel.send(report)

    def progress(text: str) -> None:
        send(Progress(text))

    log = logging.getLogger("judge")
    log.setLevel(logging.INFO)
    log.addHandler(_ToTheCaller(send))
    job = channel.receive()
    while True:
        try:
            device = device or open_device(os.environ[DEVICE_VARIABLE])
            confining = confining_spawner(spawner, job, scratch.parent)
            pool = pool or RunnerPool(device, confining)
            pool.in_bulk = job.in_bulk
            pool.use(confining)
            context = RunContext(device, confining, pool, job, progress, failed_builds=dict(job.failed_builds))
            channel.send(_with_equal_weights(work, context))
            gc.collect()  # A run's parts refer to each other, and hold files and device memory.
            device.release_cached_memory()
        except UsageError as error:
            channel.send(Refused(printable(str(error)), isinstance(error, ProblemError)))
        except Exception as error:
            cause = f"the referee failed: {type(error).__name__}: {error}".splitlines()[0]
            blank = replace(job.blank, device=device.info) if device else job.blank
            channel.send(Judged(replace(blank, message=printable(cause), log=printable(traceback.format_exc()))))
        job = _next_job(channel, job, pool)


def _with_equal_weights(work: Callable[[RunContext], Judged], context: RunContext) -> Judged:
    """Does the work with large weights drawn on the device, and again with torch's own if that may have failed it."""
    with suppress(NeedsTorchsWeightsError):
        return work(replace(context, draws_on_device=True))
    context.progress("Starting again, with exactly the weights that torch generates for the seed")
    gc.collect()
    return work(context)


def _next_job(channel: Channel[Job], last: Job, pool: RunnerPool | None) -> Job:
    """Starts spare runners meanwhile, once it seems that no job is about to need the device."""
    while pool and last.keep_warm:
        if job := channel.poll(_IDLE_S if pool.spares else 0):
            return job
        if not pool.top_up():
            break
    return channel.receive()
