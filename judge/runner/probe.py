"""A process that only calls an entry, for a profiler to watch. It has no gate, and shares no memory."""

import socket
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch

from judge.devices.base import Device
from judge.devices.choice import open_device
from judge.problems.workloads import Arguments
from judge.protocol.builds import BuildFailed, BuildReply, BuildSpec, Built
from judge.protocol.channel import Channel
from judge.protocol.messages import Draw, NeedBuild, Probe, Probed, Request
from judge.runner.backward import Backward, UpstreamGradients, trained_parameters
from judge.runner.draws import Drawer
from judge.runner.extensions import Extensions
from judge.runner.failures import describe_failure
from judge.runner.loading import Program
from judge.runner.tracing import trace

_MOST_TEST_CASES = 64


def main(connection: socket.socket, spawner: object, scratch: Path) -> None:
    channel: Channel[Request] = Channel(connection, Request)
    building = threading.Lock()

    def build(spec: BuildSpec) -> BuildReply:
        with building:
            channel.send(NeedBuild(spec))
            reply = channel.receive()
        assert isinstance(reply, Built | BuildFailed)
        return reply

    request = channel.receive()
    assert isinstance(request, Probe)
    folders = {scratch / "problem": request.problem.folder, scratch / "entry": request.entry.folder}
    try:
        channel.send(_probe(request, build, scratch))
    except BaseException as error:
        channel.send(describe_failure(error, folders, on_gpu=True))


def _probe(request: Probe, build: Callable[[BuildSpec], BuildReply], scratch: Path) -> Probed:
    gpu = open_device("cuda")
    gpu.start()
    Extensions(build, scratch, gpu.note_missing_symbol).install()
    reference = Program(request.problem, scratch / "problem", request.seed)
    entry = Program(request.entry, scratch / "entry", request.seed, reference)
    for workload, has_test_cases in request.workloads:
        subject = _Subject(request, reference, entry, workload, gpu)
        subject.call(*subject.draw(0))
        gpu.synchronize()
        if request.traces:
            return Probed(trace(subject.call, subject.draw, gpu, scratch))
        arguments = subject.draw(1)
        with torch.cuda.profiler.profile():
            subject.call(*arguments)
            gpu.synchronize()
        for test_case in subject.test_cases() if has_test_cases else ():
            subject.call(*test_case)
            gpu.synchronize()
        del subject, arguments  # The next workload may need their memory.
    return Probed(())


class _Subject:
    """The entry's model for one workload, and its inputs."""

    def __init__(self, request: Probe, reference: Program, entry: Program, workload: Arguments, gpu: Device) -> None:
        def built(program: Program) -> torch.nn.Module:
            model = program.build_model(gpu.torch_device, None, workload)
            model.train(request.mode == "train")
            return model

        model, upstream = built(entry), None
        self._call: Callable[..., object] = model
        if request.backward:
            references = built(reference)
            self._call = partial(Backward(model, trained_parameters(references)), model)
            upstream = UpstreamGradients(references)
        test_cases = getattr(reference.module, "get_test_inputs", list)
        self._drawer = Drawer(
            reference.generator("get_inputs", workload), test_cases, gpu.torch_device, upstream=upstream
        )
        self._seed = request.seed

    def call(self, *arguments: object) -> None:
        with torch.no_grad():
            self._call(*arguments)

    def draw(self, number: int) -> list[object]:
        return self._drawer.draw(Draw("random", self._seed + number)) or []

    def test_cases(self) -> Iterator[list[object]]:
        for number in range(_MOST_TEST_CASES):
            if (test_case := self._drawer.draw(Draw("test", self._seed + number))) is None:
                return
            yield test_case
