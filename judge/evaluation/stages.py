"""Takes both runners through the stages, for one workload after another."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

import torch

from judge.common.errors import JudgeError, MisfitError, ProblemError
from judge.devices.accelerator import Accelerator
from judge.evaluation.efficiency import measure_efficiency
from judge.evaluation.evidence import Timed, TimedWorkload
from judge.evaluation.loading import load_models, load_reference
from judge.evaluation.measuring import calibrate_runners, calls_in_all, measure, with_baseline
from judge.evaluation.models import Models, Runners
from judge.evaluation.own_code import examine_own_code
from judge.evaluation.plan import RunPlan, Workload
from judge.evaluation.untimed import check_untimed_calls
from judge.results.result import Verdict
from judge.workers.endings import RejectionError


def run_stages(runners: Runners, plan: RunPlan, prebuild: AbstractContextManager[object]) -> Timed | None:
    """Gives the times, or None where nothing is timed. Raises RejectionError for a wrong entry."""
    context, timed = runners.context, []
    extra_switch_us = calibrate_runners(runners)
    # Only now, or the calibration would have to wait for the new runners.
    context.pool.stock_up()
    for workload in plan.workloads:
        with _naming(workload), _blaming_a_full_device(runners):
            models = load_models(runners, workload, prebuild)
            check_untimed_calls(models)
            if workload.is_timed and not context.is_emulated:
                timed.append(_timed(models))
    if not timed:
        return None
    own_code = examine_own_code(runners, [(each.workload, each.ran_own_kernel) for each in timed])
    if isinstance(context.device, Accelerator):
        # Work that the entry left on the GPU could slow the reference down, or bend the calibration.
        runners.entry.wait_until_gone()
        # The one whose reference is still loaded goes first.
        timed.sort(key=lambda each: each.workload.position != runners.models.workload.position)
        timed = [_without_the_entry(runners, context.device, each, extra_switch_us) for each in timed]
    return Timed(tuple(sorted(timed, key=lambda each: each.workload.position)), own_code)


def _timed(models: Models) -> TimedWorkload:
    models.context.progress(f"Timing {models.workload.name}".strip())
    measurement = measure(models)
    return TimedWorkload(
        models.workload,
        measurement,
        calls=calls_in_all(models),
        inputs_vary=models.calls.inputs_vary,
        trivial_answer=models.oracle.trivial_answer,
        ran_own_kernel=models.entry.batches.ran_own_kernel,
    )


def _without_the_entry(
    runners: Runners, gpu: Accelerator, timed: TimedWorkload, extra_switch_us: float
) -> TimedWorkload:
    """Adds a workload's baseline, and what its floor rests on."""
    with _naming(timed.workload):
        models = runners.models
        # A reload for the own code may have been cut short.
        if models.workload.position != timed.workload.position or not models.calls.count:
            models = load_reference(runners, timed.workload)
        measurement = with_baseline(models, timed.measurement, extra_switch_us)
        efficiency = measure_efficiency(models, bool(measurement.disturbances)) if gpu.info.kind == "cuda" else None
    return replace(timed, measurement=measurement, efficiency=efficiency)


@contextmanager
def _naming(workload: Workload) -> Iterator[None]:
    """Says in which workload an error came about. A build is the same for all."""
    try:
        yield
    except RejectionError as error:
        if error.verdict is Verdict.COMPILE_ERROR:
            raise
        raise RejectionError(error.verdict, workload.named(error.message)) from None
    except (ProblemError, JudgeError) as error:
        if workload.name:
            error.args = (workload.named(str(error)),)
        raise


@contextmanager
def _blaming_a_full_device(runners: Runners) -> Iterator[None]:
    try:
        yield
    except (MisfitError, torch.OutOfMemoryError):
        # Until the reference has answered, nothing says how much memory is fair.
        if runners.models.reference.history and not runners.entry.has_ended:
            runners.models.memory.blame_hoarding()
        raise
