"""The process that loads entries ahead of their turn, without the device, so that their builds are in the cache.

It gives no verdict. Whatever goes wrong here, the real run meets again.
"""

import socket
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import torch

from judge.common.errors import JudgeError, UsageError
from judge.common.text import printable, shortened
from judge.devices.base import Device
from judge.devices.choice import open_device
from judge.devices.cpu import Cpu
from judge.emulator.choice import gpu_package, holds_cuda
from judge.emulator.device import EmulatedGpu
from judge.protocol.channel import Channel
from judge.protocol.jobs import Job, Refused, Rehearsal, Rehearsed, Seat, Survey, Surveyed
from judge.protocol.messages import Rehearse, WasRehearsed
from judge.referee import limits
from judge.referee.endings import RejectionError
from judge.referee.main import confining_spawner
from judge.referee.pool import RunnerPool
from judge.referee.remote import Remote
from judge.referee.venue import Venue
from judge.sandbox.process import Spawner

_LOADING_S = 20.0


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    channel: Channel[Survey | Rehearsal] = Channel(connection, Survey | Rehearsal)
    while True:
        request = channel.receive()
        if isinstance(request, Survey):
            channel.send(_survey(request.device))
        else:
            channel.send(_rehearse(request, confining_spawner(spawner, request.job, scratch.parent)))


def _survey(name: str) -> Surveyed | Refused:
    try:
        is_every_gpu = open_device(name).info.kind == "cuda" and ":" not in name
    except UsageError as error:
        return Refused(printable(str(error)), invalid_problem=False)
    names = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if is_every_gpu else [name]
    devices = zip(names, map(open_device, names), strict=True)
    return Surveyed(tuple(Seat(each, device.info, device.architecture) for each, device in devices))


def _rehearse(request: Rehearsal, spawner: Spawner) -> Rehearsed:
    job, lacks = request.job, ""
    if request.seat.info.kind == "cpu" and gpu_package(job.entry):
        return Rehearsed()
    device = _stand_in(request.seat, job)
    venue = Venue(device, spawner, RunnerPool(device, spawner), job, lambda text: None)
    entry = None if request.only_reference else job.entry
    code = {"problem": job.problem.sources} | ({"entry": entry} if entry else {})
    with suppress(JudgeError, RejectionError), ExitStack() as stack:
        stack.callback(venue.pool.close, line := venue.pool.take(venue.cache).result())
        remote = Remote(venue, line, code, min(limits.memory_limit(job), limits.BASE_MEMORY), is_reference=False)
        stack.enter_context(closing(remote.lock))
        remote.limit_s = min(limits.time_limit_s(job), _LOADING_S)
        remote.emulate_if_needed(0)
        lacks = remote.request(Rehearse(job.problem.sources, entry), WasRehearsed).lacks
    return Rehearsed(printable(shortened(lacks, 600)), venue.failed_builds)


def _stand_in(seat: Seat, job: Job) -> Device:
    device = EmulatedGpu() if seat.info.kind == "cpu" and holds_cuda(job.entry) else Cpu()
    device.architecture = seat.architecture
    device.identity = "rehearsal"  # Nothing is timed under this lock, so nobody waits for it.
    return device
