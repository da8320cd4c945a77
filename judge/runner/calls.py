"""Batches of calls. The same code runs, and times, the reference and the entry."""

import random
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from judge.devices.base import Stopwatch
from judge.protocol.arena import same_bytes
from judge.protocol.messages import Call, Called, Finished, Returned, RunCalls, Timing
from judge.protocol.values import Location, TensorValue, tensors
from judge.runner.cpu_watch import RefereesWatch
from judge.runner.extensions import Extensions
from judge.runner.gpu_watch import OutsideWatch, stand_in
from judge.runner.link import Link
from judge.runner.packing import Keep, Packer, describe, into_slots_of
from judge.runner.placement import Placement

Placed = list[tuple[TensorValue, torch.Tensor]]


class Caller:
    def __init__(self, link: Link, extensions: Extensions) -> None:
        self._link = link
        self._extensions = extensions

    def run(self, model: nn.Module, batch: RunCalls) -> Finished:
        link = self._link
        watch, packer = self._watch(batch), Packer(link, "outputs")
        random_before = None if watch else self._random_state()
        # For a model that cannot be gated, the outside clock looks where its earlier outputs lay.
        scatter_bytes = 0 if batch.timing is Timing.OUTSIDE else link.device.scatter_bytes
        if batch.watch_kernels:
            link.kernel_watch.begin()
        with link.device.shifted(batch.shift):
            for call in batch.calls:
                keep = packer.dense if call.expected is None else into_slots_of(call.expected, link)
                placement = Placement(link.device.torch_device, scatter_bytes)
                forward = model if batch.stand_in is None else stand_in(call, link, batch.stand_in)
                with torch.no_grad():
                    self._call(forward, call, keep, placement, watch, batch)
                placement.release()
        link.device.synchronize()
        drew = random_before is not None and random_before != self._random_state()
        ran_own_kernel = link.kernel_watch.end() if batch.watch_kernels else None
        times_us = watch.read_us() if watch else ()
        return Finished(times_us, drew, link.device.peak_memory(), link.device.launches(), ran_own_kernel)

    def _watch(self, batch: RunCalls) -> Stopwatch | None:
        match batch.timing:
            case Timing.NONE:
                return None
            case Timing.REFEREE:
                return RefereesWatch(self._link)
            case Timing.OUTSIDE:
                return OutsideWatch(self._link, batch)
        return self._link.device.stopwatch(batch.timing, batch.ticket)

    def _call(
        self,
        model: Callable[..., object],
        call: Call,
        keep: Keep,
        placement: Placement,
        watch: Stopwatch | None,
        batch: RunCalls,
    ) -> None:
        link, device = self._link, self._link.device

        def collect(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
            return keep(location, placement.adopt(tensor), value)

        if watch:
            watch.hold()
        placed: Placed = []
        arguments: Any = link.arena.copy_out(call.inputs, placed, placement.copy)
        if watch:
            device.flush_cache()
            watch.start([raw for _, raw in placed])
        output = model(*arguments)
        if watch:
            watch.stop(output)
        device.after_foreign_code(self._extensions.loaded_any_since_asked())
        described = describe(output, collect)
        if batch.timing is Timing.GATED:
            link.channel.send(Returned())
        if watch:
            # Queue nothing more for now: fetching later commands slows the timed ones by up to 1 µs each.
            device.synchronize()
        if call.expected is None:
            thorough = not watch and len(batch.calls) == 1
            link.channel.send(Called(described, self._changed_inputs(call, placed, thorough)))
        else:
            link.channel.send(Called(described))
            for value, raw in placed:
                link.arena.raw(value.slot).copy_(raw)

    def _changed_inputs(self, call: Call, placed: Placed, thorough: bool) -> tuple[Location, ...]:
        return tuple(
            location
            for location, (value, raw) in zip(tensors(call.inputs), placed, strict=True)
            if raw._version or (thorough and not same_bytes(self._link.arena.raw(value.slot).to(raw.device), raw))
        )

    def _random_state(self) -> object:
        numpy = sys.modules.get("numpy")
        legacy = numpy.random.get_state() if numpy else None
        return self._link.device.random_state(), random.getstate(), legacy and (legacy[1].tobytes(), legacy[2:])
