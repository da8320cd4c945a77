"""One batch of calls. The same code runs, and times, the reference and the entry."""

import random
import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from judge.devices.base import Stopwatch
from judge.protocol.arena import same_bytes
from judge.protocol.messages import Call, Called, Finished, RunCalls, Timing
from judge.protocol.values import Location, TensorValue, tensors
from judge.runner.extensions import Extensions
from judge.runner.link import Link
from judge.runner.packing import Keep, Packer, describe, into_slots_of

_POISON = 0xFF  # NaN in every floating-point type.


def run_calls(model: nn.Module, batch: RunCalls, link: Link, extensions: Extensions) -> None:
    device = link.device
    watch = random_before = None
    if batch.timing is Timing.NONE:
        random_before = _random_state(link)
    else:
        watch = device.stopwatch(batch.timing, link.gate, batch.ticket, link.tell_referees_clock)
    packer = Packer(link, "outputs")
    for call in batch.calls:
        keep = packer.dense if call.expected is None else into_slots_of(call.expected, link)
        storages: list[torch.UntypedStorage] = []
        called = _call(model, call, watch, _collecting(keep, storages), link, extensions)
        _poison_if_released(storages)
        link.channel.send(called)
    device.synchronize()
    drew = random_before is not None and random_before != _random_state(link)
    link.channel.send(Finished(watch.read_us() if watch else (), drew, device.peak_memory()))


def _call(
    model: nn.Module, call: Call, watch: Stopwatch | None, keep: Keep, link: Link, extensions: Extensions
) -> Called:
    placed: list[tuple[TensorValue, torch.Tensor]] = []
    arguments: Any = link.arena.copy_out(call.inputs, placed, link.device.torch_device)
    with torch.no_grad():
        if watch:
            link.device.flush_cache()
            watch.start()
        output = model(*arguments)
        if watch:
            watch.stop()
        link.device.after_foreign_code(extensions.loaded_any_since_asked())
        described = describe(output, keep)
        if call.expected is None:
            return Called(described, _changed_inputs(call, placed, link, may_wait=watch is None))
        for value, raw in placed:
            link.arena.raw(value.slot).copy_(raw)
    return Called(described)


def _changed_inputs(
    call: Call, placed: Sequence[tuple[TensorValue, torch.Tensor]], link: Link, may_wait: bool
) -> tuple[Location, ...]:
    return tuple(
        location
        for location, (value, raw) in zip(tensors(call.inputs), placed, strict=True)
        if raw._version or (may_wait and not same_bytes(link.arena.raw(value.slot), raw))
    )


def _collecting(keep: Keep, storages: list[torch.UntypedStorage]) -> Keep:
    def collect(location: Location, tensor: torch.Tensor, value: TensorValue) -> TensorValue:
        storages.append(tensor.untyped_storage())
        return keep(location, tensor, value)

    return collect


def _poison_if_released(storages: list[torch.UntypedStorage]) -> None:
    """No right answer goes back to the allocator. Memory that the model still holds is left alone."""
    while storages:
        storage = storages.pop()
        # A storage that cannot be resized is memory borrowed from elsewhere.
        if storage.resizable() and torch._C._storage_Use_Count(storage._cdata) == 1:
            torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage).fill_(_POISON)


def _random_state(link: Link) -> object:
    numpy = sys.modules.get("numpy")
    legacy = numpy.random.get_state() if numpy else None
    return link.device.random_state(), random.getstate(), legacy and (legacy[1].tobytes(), legacy[2:])
