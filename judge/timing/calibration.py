"""Measures what the GPU's switches between two processes add to a reading of the verification timer."""

from collections.abc import Sequence
from contextlib import closing
from statistics import fmean

from judge.common.errors import JudgeError
from judge.devices.accelerator import GatedAccelerator
from judge.protocol.messages import Call, RunCalls, Sampled
from judge.protocol.values import Container
from judge.results.measurement import Calibration, Method, Reading, Samples, Signal
from judge.timing.gpu_timer import span_in
from judge.timing.verification_timer import Effort, VerificationTimer, take_readings
from judge.workers.batches import Batches
from judge.workers.client import RunnerClient
from judge.workers.endings import RejectionError

_BEYOND_ANY_CACHE = 2**28
_HEAD_START_US = 3000.0
_EMPTY_CALL = Call(Container("tuple", ()), Container("tuple", ()))
_ROUNDS, _CALLS, _LIMIT_S = 2, 5, 60.0
_LARGEST_EXTRA_US = 4.0


def calibrate(
    device: GatedAccelerator, reference: RunnerClient, call: Call, touched: int, effort: Effort
) -> Calibration | None:
    """Times the calibration kernel both ways, which overwrites the call's answer. None if it gives no readings.

    It writes `touched` bytes: a switch takes longer once a call has pushed the referee's context out of the cache.
    """
    batches, size = Batches(reference), min(touched, _BEYOND_ANY_CACHE)

    def play(count: int, signal: Signal) -> list[Reading]:
        found = timer.run(RunCalls((call,) * count, calibration_bytes=size), signal)
        return [reading for answer, reading in found if answer.was_final(reference.arena)]

    with reference.lock.exclusive():
        replies = batches.run(RunCalls((call,) * effort.calls, Sampled(_HEAD_START_US), calibration_bytes=size))
        # The first call loads the kernel.
        samples = Samples(tuple(span_in(reply).time_us for reply in replies[1:]), Method.SPAN)
        with closing(VerificationTimer(device, batches, reference.arena)) as timer:
            readings = take_readings(play, effort, samples)
    return Calibration(samples.times_us, readings.taken) if readings else None


def measure_extra_switch_us(device: GatedAccelerator, entry: RunnerClient, reference: RunnerClient) -> float:
    """Measures how much longer the switches to the entry's runner take, since two contexts differ by up to 2.7 µs.

    Call it before the entry is loaded, which would gain from a large figure.
    """
    entry_us: list[float] = []
    reference_us: list[float] = []
    # In turns, so that a change in the GPU's speed falls on both alike.
    for _ in range(_ROUNDS):
        entry_us += _readings_without_a_model(device, entry)
        reference_us += _readings_without_a_model(device, reference)
    return extra_us(entry_us, reference_us)


def extra_us(entry_us: Sequence[float], reference_us: Sequence[float]) -> float:
    """Gives the difference, or zero if it is more than contexts differ by, since then the GPU was disturbed."""
    difference_us = _typical(entry_us) - _typical(reference_us)
    return round(difference_us, 3) if abs(difference_us) <= _LARGEST_EXTRA_US else 0.0


def _typical(readings_us: Sequence[float]) -> float:
    """Gives a trimmed mean. Disturbances only add, so more are left out from the top."""
    return fmean(sorted(readings_us)[1 : len(readings_us) * 7 // 10])


def _readings_without_a_model(device: GatedAccelerator, client: RunnerClient) -> list[float]:
    # Around a call that does next to nothing, some contexts read 1 µs more than around one that fills the cache.
    batch, batches = RunCalls((_EMPTY_CALL,) * _CALLS, calibration_bytes=device.cache_bytes), Batches(client)
    clock = client.used_s, client.limit_s
    client.renew_time_limit(_LIMIT_S)
    try:
        with client.lock.exclusive(), closing(VerificationTimer(device, batches, client.arena)) as timer:
            # Loading its kernel would block at the gate.
            batches.run(RunCalls((_EMPTY_CALL,), calibration_bytes=device.cache_bytes))
            found = timer.run(batch, Signal.EARLY)
    except RejectionError as error:
        raise JudgeError(f"a runner failed before the entry was loaded: {error.message}") from None
    client.used_s, client.limit_s = clock
    return [reading.between_us for _, reading in found]
