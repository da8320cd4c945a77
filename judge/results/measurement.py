"""Holds the raw figures of a timed run, from which `times_from` computes the times without a device."""

from dataclasses import dataclass

from judge.common.text import TextEnum


class Method(TextEnum):
    """How a model's samples were taken."""

    SPAN = "span"
    """From the GPU's first activity to its last, after the host had a head start for its launches."""
    SPAN_WITH_HOST_WORK = "span_with_host_work"
    """The same without a head start, since the host works between the launches."""
    SPAN_ON_OTHER_STREAM = "span_on_other_stream"
    """The same without a head start, since the work does not wait for the current stream."""
    EVENTS = "events"
    """Between two events around `forward`, where activities cannot be recorded or do not show the whole call."""
    CPU = "cpu"
    """By the referee's clock."""
    CPU_UNGUARDED = "cpu_unguarded"
    """The same on a system that does not let the referee pause a runner and reach its memory."""


class Signal(TextEnum):
    """When a runner tells the verification timer that a call is done. Each suits more models, and reads higher."""

    EARLY = "early"
    """Before the call, as a forger would. The GPU changes hands only once it is idle, or after a time slice."""
    LATE = "late"
    """After the call."""
    COPIED = "copied"
    """After copying the output to the shared memory."""
    UNQUEUED = "unqueued"
    """The same, and the host starts the call only once its inputs are there."""


@dataclass(frozen=True)
class Samples:
    times_us: tuple[float, ...]
    method: Method


@dataclass(frozen=True)
class Reading:
    """What the verification timer measured of one call."""

    between_us: float
    """From the referee's turn on the GPU before the call to its turn after it."""
    turns_us: float
    """The duration of those two turns."""
    was_queued: bool = True
    """Whether all of the call was queued before it started, so that no host work lies in the reading."""


@dataclass(frozen=True)
class Readings:
    signal: Signal
    taken: tuple[Reading, ...]


@dataclass(frozen=True)
class Calibration:
    """A calibration kernel in the reference's runner, timed as an entry is and by the verification timer."""

    times_us: tuple[float, ...]
    readings: tuple[Reading, ...]
    extra_switch_us: float = 0.0
    """How much longer the GPU takes to switch to the entry's runner than to the reference's."""


@dataclass(frozen=True)
class Measurement:
    entry: Samples
    reference: Samples
    disturbances: tuple[str, ...] = ()
    """What may have distorted the times, in words."""
    readings: Readings | None = None
    calibration: Calibration | None = None
    reference_alone_us: tuple[float, ...] = ()
    """The reference's samples from after the entry's process had ended."""
    exports_memory: bool = True
    """Whether the run let the referee map a runner's memory on the GPU, without which there are no readings."""
