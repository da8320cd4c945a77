"""The runner's part in each way of timing a call. The referee's part is in `judge.timing`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

import torch

from judge.devices.accelerator import Accelerator, GatedAccelerator, SpanTimer
from judge.protocol.arena import span
from judge.protocol.messages import Export, Gated, Ready, RunCalls, Sampled, Span, Stepped
from judge.protocol.values import Constant, TensorValue, leaves
from judge.results.measurement import Signal
from judge.runner.link import Link
from judge.runner.packing import describe, into_slots_of, locate


class Stopwatch(Protocol):
    def start(self, inputs: Sequence[torch.Tensor]) -> None: ...

    def stop(self, output: object) -> Span | None:
        """Gives the call's span, unless the referee has the clock."""
        ...


@contextmanager
def stopwatch_for(link: Link, batch: RunCalls) -> Iterator[Stopwatch | None]:
    device = link.device
    match batch.timing:
        case None:
            yield None
        case Stepped():
            yield SteppedWatch(link)
        case Sampled():
            assert isinstance(device, Accelerator)
            with device.span_timer() as timer:
                yield SampledWatch(device, timer, batch.timing.head_start_us)
        case Gated():
            assert isinstance(device, GatedAccelerator)
            yield GatedWatch(link, device, batch, batch.timing)


class SampledWatch:
    """Measures each call's span on the GPU."""

    def __init__(self, gpu: Accelerator, timer: SpanTimer, head_start_us: float) -> None:
        self._gpu = gpu
        self._timer = timer
        self._head_start_us = head_start_us

    def start(self, inputs: Sequence[torch.Tensor]) -> None:
        self._timer.start(self._head_start_us)

    def stop(self, output: object) -> Span:
        measured = self._timer.stop()
        # The host may have worked a number out after the GPU's last activity.
        parts = (leaf for _, leaf in leaves(describe(output, lambda location, tensor, value: value)))
        if any(map(self._is_on_host, parts)):
            return replace(measured, time_us=measured.events_us, by_events=True)
        return measured

    def _is_on_host(self, part: object) -> bool:
        if isinstance(part, TensorValue):
            return part.device != self._gpu.torch_device.type
        return isinstance(part, Constant) and isinstance(part.value, float)


class SteppedWatch:
    """Starts each call when the referee says so, and tells it where the output lies."""

    def __init__(self, link: Link) -> None:
        self._channel = link.channel
        self._device = link.device

    def start(self, inputs: Sequence[torch.Tensor]) -> None:
        self._device.flush_cache()
        self._channel.send(Ready(tuple(raw.data_ptr() for raw in inputs)))
        self._channel.receive()

    def stop(self, output: object) -> None:
        produced, _parts = locate(output)
        self._channel.send(produced)
        self._channel.receive()  # The parts must stay where they are until the referee has looked.


class GatedWatch:
    """Queues each call behind the gate, which the referee's verification timer opens."""

    def __init__(self, link: Link, gpu: GatedAccelerator, batch: RunCalls, timing: Gated) -> None:
        self._link = link
        self._gpu = gpu
        self._signal = timing.signal
        self._calls = enumerate(batch.calls, timing.first_ticket)

    def start(self, inputs: Sequence[torch.Tensor]) -> None:
        self._ticket, self._call = next(self._calls)
        self._gpu.flush_cache()
        self._gpu.synchronize()
        self._export(inputs)
        self._link.channel.send(Ready(tuple(raw.data_ptr() for raw in inputs)))
        self._gpu.wait_at_gate(self._ticket)
        if self._signal is Signal.EARLY:
            self._gpu.signal_done(self._ticket)
        elif self._signal is Signal.UNQUEUED:
            self._gpu.synchronize()

    def stop(self, output: object) -> None:
        if self._signal is Signal.UNQUEUED:
            self._gpu.synchronize()
        if self._signal in (Signal.COPIED, Signal.UNQUEUED) and self._call.expected:
            describe(output, into_slots_of(self._call.expected, self._link))
        if self._signal is not Signal.EARLY:
            self._gpu.signal_done(self._ticket)
        produced, parts = locate(output)
        self._export(parts)
        self._link.channel.send(produced)
        self._gpu.synchronize()
        self._link.channel.receive()  # Anything queued before the referee's turn would count.

    def _export(self, tensors: Sequence[torch.Tensor]) -> None:
        for tensor in tensors:
            if tensor.device.type == self._gpu.torch_device.type:
                size = span(tuple(tensor.shape), tensor.stride()) * tensor.itemsize
                for start, length, descriptor in self._gpu.export(tensor.data_ptr(), size):
                    self._link.channel.send(Export(start, length), [descriptor])
