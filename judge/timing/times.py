"""Works out the times that count from a measurement. It needs no device."""

from dataclasses import dataclass

from judge.results.measurement import Measurement, Method
from judge.timing.statistics import Estimate, estimate
from judge.timing.verification import Verification, is_slower, verify_timing


@dataclass(frozen=True)
class Times:
    entry: Estimate
    reference: Estimate
    verification: Verification | None
    reference_was_slowed: bool
    why_unconfirmed: str | None
    is_confirmable: bool
    """False where the machine, and not the entry or a disturbance, keeps the referee from confirming a time."""


def times_from(measurement: Measurement) -> Times:
    entry_us, reference_us = measurement.entry.times_us, measurement.reference.times_us
    alone_us, verification = measurement.reference_alone_us or reference_us, None
    if measurement.readings and measurement.calibration:
        disturbed, drifted = bool(measurement.disturbances), is_slower(alone_us, reference_us)
        verification = verify_timing(entry_us, measurement.readings, measurement.calibration, disturbed, drifted)
    was_slowed = is_slower(reference_us, alone_us)
    return Times(
        estimate(verification.believed_us if verification else entry_us),
        estimate(alone_us if was_slowed else reference_us),
        verification,
        was_slowed,
        _why_unconfirmed(measurement, verification),
        is_confirmable=measurement.exports_memory or measurement.entry.method is Method.CPU,
    )


def _why_unconfirmed(measurement: Measurement, verification: Verification | None) -> str | None:
    if measurement.entry.method is Method.CPU:
        return None
    if measurement.entry.method is Method.CPU_UNGUARDED:
        return "this system keeps a runner's memory from the referee, so a time could be forged"
    if not measurement.exports_memory:
        return "the referee's clock did not confirm this time, since it shares no GPU memory with the entry"
    if not verification:
        return "the referee cannot look at this output on the GPU, so a time could be forged"
    if verification.is_noisy or (verification.raised_the_time and measurement.disturbances):
        return "times varied too much, or the GPU was too busy, for the referee's clock to confirm this one"
    return None
