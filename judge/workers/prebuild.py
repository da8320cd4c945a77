"""Builds ahead: loads an entry without the device, so that its builds are in the cache when the real run asks.

It gives no verdict. Whatever goes wrong here, the real run meets again. A queue has it done in the process whose `main`
is here, and a single run in a thread of the referee's.
"""

import socket
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import torch

from judge.common.errors import JudgeError, UsageError
from judge.common.text import printable, shortened
from judge.devices.base import Device
from judge.devices.choice import open_device, why_no_gpu
from judge.devices.cpu import Cpu
from judge.emulator.choice import gpu_package, holds_cuda
from judge.emulator.device import EmulatedGpu
from judge.problems.sources import Sources
from judge.protocol.channel import Channel
from judge.protocol.jobs import DeviceDescription, DeviceList, ListDevices, PrebuildJob, Prebuilt, Refused
from judge.protocol.messages import Prebuild, PrebuildDone
from judge.sandbox.process import Spawner
from judge.workers import limits
from judge.workers.client import RunnerClient
from judge.workers.confining import confining_spawner
from judge.workers.context import RunContext
from judge.workers.endings import RejectionError
from judge.workers.pool import RunnerPool

_LOADING_S, _CALLING_S = 20.0, 40.0


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    channel: Channel[ListDevices | PrebuildJob] = Channel(connection, ListDevices | PrebuildJob)
    while True:
        request = channel.receive()
        if isinstance(request, ListDevices):
            channel.send(_list_devices(request.device))
        else:
            channel.send(_prebuild(request, confining_spawner(spawner, request.job, scratch.parent)))


def _list_devices(name: str) -> DeviceList | Refused:
    try:
        is_every_gpu = open_device(name).info.kind == "cuda" and ":" not in name
    except UsageError as error:
        return Refused(printable(str(error)), invalid_problem=False)
    usable = (index for index in range(torch.cuda.device_count()) if not why_no_gpu(index))
    names = [f"cuda:{index}" for index in usable] if is_every_gpu else [name]
    devices = zip(names, map(open_device, names), strict=True)
    return DeviceList(tuple(_described(*each) for each in devices))


def _described(name: str, device: Device) -> DeviceDescription:
    return DeviceDescription(name, device.info, device.architecture, device.is_portable)


def _prebuild(request: PrebuildJob, spawner: Spawner) -> Prebuilt:
    job = request.job
    if request.device.info.kind == "cpu" and gpu_package(job.entry):
        return Prebuilt()
    device = EmulatedGpu() if request.device.info.kind == "cpu" and holds_cuda(job.entry) else Cpu()
    context = RunContext(device, spawner, RunnerPool(device, spawner), job, lambda text: None)
    target, entry = request.device, None if request.only_reference else job.entry
    done = _load(context, target, entry, Future(), bool(entry and target.architecture and not target.is_portable))
    return Prebuilt(printable(shortened(done.lacks, 600)), context.failed_builds, done.triton_cache)


def is_worth_it(context: RunContext) -> bool:
    """Says whether a run should build ahead while its runners open the device, which on a GPU takes as long."""
    # Without the sandbox, what the entry does as it loads would be done twice. A batch has built it already.
    if context.job.private is None or context.job.in_bulk:
        return False
    return context.device.opens_slowly and not context.pool.has_one_ready


@contextmanager
def building_ahead(context: RunContext) -> Iterator[None]:
    """Builds the run's entry meanwhile. End it before any timing, which the entry's builds could disturb."""
    device, client = Cpu(), Future[RunnerClient]()
    job = replace(context.job, keep_warm=False)
    on_host = replace(context, device=device, pool=RunnerPool(device, context.spawner), job=job)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_load, on_host, _described("", context.device), job.entry, client)
        try:
            yield
        finally:
            client.add_done_callback(lambda started: started.result().abandon())


def _load(
    context: RunContext,
    target: DeviceDescription,
    entry: Sources | None,
    started: Future[RunnerClient],
    calls_it: bool = False,
) -> PrebuildDone:
    """Loads the entry, or else the reference, in a runner on the CPU. `calls_it` adds calls without data."""
    job, device, settings = context.job, context.device, context.job.problem.settings
    device.architecture, device.is_portable = target.architecture, target.is_portable
    device.identity = "prebuild"  # Nothing is timed under this lock, so nobody waits for it.
    code = {"problem": job.problem.sources} | ({"entry": entry} if entry else {})
    with suppress(JudgeError, RejectionError), ExitStack() as stack:
        stack.callback(context.pool.close, connection := context.pool.take().result())
        memory_limit = min(limits.memory_limit(job), limits.BASE_MEMORY)
        started.set_result(client := RunnerClient(context, connection, code, memory_limit, is_reference=False))
        stack.enter_context(closing(client.lock))
        client.limit_s = min(limits.time_limit_s(job), _LOADING_S + (_CALLING_S if calls_it else 0))
        client.emulate_if_needed(0)
        workloads = (*(settings.workloads or [{}]), *settings.tests)
        architecture = target.architecture if calls_it else None
        request = Prebuild(job.problem.sources, entry, workloads, job.problem.precision, architecture)
        return client.request(request, PrebuildDone)
    return PrebuildDone("")
