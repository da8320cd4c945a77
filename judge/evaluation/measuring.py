"""The third stage: times both models on calls that are checked too, and on a GPU verifies the entry's time."""

import logging
from contextlib import closing
from dataclasses import replace

from judge.devices.accelerator import GatedAccelerator
from judge.evaluation.calls import LATE
from judge.evaluation.models import Models, Runners
from judge.evaluation.own_code import MEASURED_CALLS
from judge.protocol.messages import Call
from judge.protocol.values import stored_size
from judge.results.measurement import Calibration, Measurement, Reading, Readings, Signal
from judge.results.result import Verdict
from judge.timing.calibration import calibrate, measure_extra_switch_us
from judge.timing.policy import policy_for
from judge.timing.rounds import time_both
from judge.timing.spot_checks import visible_tensors
from judge.timing.verification import varies
from judge.timing.verification_timer import Effort, VerificationTimer, take_readings
from judge.workers.endings import RejectionError

_VARYING_CALLS, _CALIBRATION_CALLS, _REFERENCE_CALLS = 12, 12, 3
_log = logging.getLogger(__name__)


def calibrate_runners(runners: Runners) -> float:
    """Measures how much longer a GPU takes to switch to the entry's runner, before the entry could affect it."""
    device = runners.context.device
    if not (isinstance(device, GatedAccelerator) and runners.entry.exports_memory):
        return 0.0
    with runners.entry.lock.timing():
        return measure_extra_switch_us(device, runners.entry, runners.reference)


def measure(models: Models) -> Measurement:
    """Times both models on one workload. Raises for a wrong output."""
    context, device, entry, reference = models.context, models.context.device, models.entry, models.reference
    with entry.client.lock.timing():
        disturbances, readings = time_both(context, entry.timer, reference.timer, _CheckedRounds(models)), None
        _log.info("took %d samples of the entry, by the method %s", len(entry.timer.times_us), entry.timer.method)
        if isinstance(device, GatedAccelerator) and entry.client.exports_memory:
            if visible_tensors(reference.latest.answer, device.torch_device.type):
                readings = _take_readings(models, device)
            disturbances += context.disturbances()
    return Measurement(
        entry.timer.samples(),
        reference.timer.samples(),
        tuple(dict.fromkeys(disturbances)),
        readings,
        exports_memory=entry.client.exports_memory,
    )


def with_baseline(models: Models, measurement: Measurement, extra_switch_us: float) -> Measurement:
    """Adds what a GPU must measure after the entry has ended: the reference once more, and the calibration."""
    with models.reference.client.lock.timing():
        alone_us = _time_reference_again(models)
        calibration = _calibrate(models, extra_switch_us) if measurement.readings else None
    _log.info("timed the reference alone, and calibrated the verification timer")
    return replace(measurement, calibration=calibration, reference_alone_us=alone_us)


def calls_in_all(models: Models) -> int:
    """Counts a workload's checked calls, with those that will examine the entry's own code."""
    return models.calls.count + (MEASURED_CALLS if models.entry.batches.ran_own_kernel else 0)


class _CheckedRounds:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.largest_batch = models.memory.calls_in_a_batch
        self.now_s = models.calls.now_s

    def play(self, count: int, time_reference: bool) -> None:
        models = self._models
        models.memory.make_for_reference()
        with models.entry.timer.making_way_for(models.reference.timer):
            cases = models.calls.answer(count, time_reference)
        models.calls.check(cases, timed=True)

    def calls(self) -> int:
        return calls_in_all(self._models)


def _take_readings(models: Models, device: GatedAccelerator) -> Readings:
    entry, calls = models.entry, models.calls

    def play(count: int, signal: Signal) -> list[Reading]:
        models.memory.make_for_reference()
        cases = calls.answer(count, timed=False)
        with calls.running(cases):
            answers, taken = zip(*entry.run_verified(cases, timer, signal), strict=True)
        return [reading for reading, in_time in zip(taken, calls.compare(cases, answers), strict=True) if in_time]

    # If its time depends on the inputs, some of these calls must be among its faster half.
    fewest = _VARYING_CALLS if varies(entry.timer.times_us) else 0
    most = max(policy_for(models.context.job, entry.timer.samples(), models.reference.timer.samples()).readings, fewest)
    effort = Effort(most, models.memory.calls_in_a_batch, calls.now_s, fewest)
    with closing(VerificationTimer(device, entry.batches, models.reference.client.arena)) as timer:
        if readings := take_readings(play, effort, entry.timer.samples()):
            _log.info("verified the time on %d calls, with the %s signal", len(readings.taken), readings.signal)
            return readings
    raise RejectionError(Verdict.RULE_VIOLATION, LATE)


def _time_reference_again(models: Models) -> tuple[float, ...]:
    timer = models.reference.timer
    wanted = len(timer.times_us) + _REFERENCE_CALLS
    while len(timer.times_us) < wanted:
        models.calls.answer(min(_REFERENCE_CALLS, models.memory.calls_in_a_batch()), timed=True)
    return timer.samples().times_us[-_REFERENCE_CALLS:]


def _calibrate(models: Models, extra_switch_us: float) -> Calibration | None:
    reference, device = models.reference, models.context.device
    assert isinstance(device, GatedAccelerator)
    call = Call(reference.latest.inputs, reference.latest.answer)
    touched = reference.input_size + stored_size(reference.weights)
    effort = Effort(_CALIBRATION_CALLS, lambda: _CALIBRATION_CALLS, models.calls.now_s)
    with reference.step("while the verification timer is calibrated"):
        calibration = calibrate(device, reference.client, call, touched, effort)
    return calibration and replace(calibration, extra_switch_us=extra_switch_us)
