"""Batches of calls. The same code runs, and times, the reference and the entry."""

import random
import sys
from collections.abc import Callable, Mapping
from functools import partial

import torch

from judge.protocol.messages import Call, Called, Finished, OwnCodeUse, RunCalls
from judge.protocol.values import Location, TensorValue
from judge.runner.arguments import Arguments
from judge.runner.extensions import Extensions
from judge.runner.link import Link
from judge.runner.packing import Packer, describe, into_slots_of
from judge.runner.placement import Placement
from judge.runner.stopwatches import Stopwatch, stopwatch_for


class Caller:
    def __init__(self, link: Link, extensions: Extensions) -> None:
        self._link = link
        self._extensions = extensions
        self._own_share: float | None = None
        self._placement = Placement()
        self.names: Mapping[str, object] = {}
        """The reference's globals."""

    def run(self, model: Callable[..., object], batch: RunCalls) -> Finished:
        link, packer, kept_inputs = self._link, Packer(self._link, "outputs"), False
        random_before = None if batch.timing else self._random_state()
        if batch.watch_kernels:
            link.kernel_watch.begin()
        with stopwatch_for(link, batch) as watch, torch.no_grad():
            for call in batch.calls:
                size = batch.calibration_bytes
                forward = model if size is None else partial(self._calibration_kernel, call, size)
                self._call(forward, call, packer, watch, batch)
                self._placement.release_outputs()
                if not batch.fixed_addresses:
                    kept_inputs |= self._placement.release_inputs()
            link.device.synchronize()
        return Finished(
            drew_random_numbers=random_before is not None and random_before != self._random_state(),
            peak_memory=link.device.peak_memory(),
            kept_inputs=kept_inputs,
            launches=link.device.launches(),
            ran_own_kernel=link.kernel_watch.end() if batch.watch_kernels else None,
            own_share=self._own_share,
        )

    def _call(
        self, model: Callable[..., object], call: Call, packer: Packer, watch: Stopwatch | None, batch: RunCalls
    ) -> None:
        link, device = self._link, self._link.device

        def collect(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
            return keep(location, self._placement.note_output(tensor), value)

        memory = self._placement.place_inputs(link.arena, call.inputs, device.torch_device)
        arguments = Arguments(
            link.arena, call.inputs, device.torch_device, self.names, memory, self._placement.as_before
        )
        forward = partial(self._forward, partial(model, *arguments.values), batch.own_code)
        device.synchronize()  # The model may launch on a stream that does not wait for those copies.
        if watch:
            watch.start(list(memory.values()))
        output = forward()
        span = watch.stop(arguments.with_written(output, call.written)) if watch else None
        device.after_foreign_code(self._extensions.loaded_any_since_asked())
        device.synchronize()
        changed: tuple[Location, ...] = ()
        written = call.written
        if call.expected is None:
            changed = tuple(arguments.changed(thorough=not watch and len(batch.calls) == 1))
            written = tuple(arguments.part_of_answer([*written, *changed], output, call.scratch))
        answer = arguments.with_written(output, written)
        keep = packer.dense if call.expected is None else into_slots_of(call.expected, link)
        link.channel.send(Called(describe(answer, collect), changed, written, span))
        if call.expected is not None:
            for slot, raw in memory.items():
                link.arena.raw(slot).copy_(raw)

    def _calibration_kernel(self, call: Call, size: int, *arguments: object) -> object:
        """Writes `size` bytes and then an output, as a model that touches as much memory would."""
        assert call.expected is not None
        torch.zeros(size, dtype=torch.uint8, device=self._link.device.torch_device)
        return self._link.arena.copy_out(call.expected, {}, torch.zeros_like)

    def _forward(self, call: partial[object], own_code: OwnCodeUse) -> object:
        if own_code == "usual":
            return call()
        if own_code == "left out":
            return self._link.kernel_watch.without_own_code(call)
        output, self._own_share = self._link.kernel_watch.own_share(call)
        return output

    def _random_state(self) -> object:
        numpy = sys.modules.get("numpy")
        legacy = numpy.random.get_state() if numpy else None
        return self._link.device.random_state(), random.getstate(), legacy and (legacy[1].tobytes(), legacy[2:])
