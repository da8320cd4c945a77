"""Takes one entry through the stages, and gathers the evidence."""

import gc
import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import torch

from judge.common.errors import JudgeError, MisfitError, ProblemError
from judge.devices.base import Device
from judge.emulator.choice import gpu_package, holds_cuda
from judge.emulator.device import EmulatedGpu
from judge.emulator.limits import NeedsGpuError
from judge.evaluation.diagnosis import find_dependence
from judge.evaluation.evidence import Checked, Ending, Evidence, Execution
from judge.evaluation.failure_file import SavedRun, save_failure, saved_run
from judge.evaluation.hidden import check_hidden_tests
from judge.evaluation.models import Runners
from judge.evaluation.plan import plan_run
from judge.evaluation.stages import run_stages
from judge.evaluation.used_files import watching_files
from judge.problems.problem import Problem
from judge.results.result import Verdict
from judge.workers.context import RunContext
from judge.workers.endings import NeedsTorchsWeightsError, RejectionError
from judge.workers.prebuild import building_ahead, is_worth_it

_NO_ROOM = (MisfitError, torch.OutOfMemoryError)
_SHORT_OF_MEMORY = "The GPU has no room for the judge's copies of the tensors, so they went through host memory."


def evaluate(context: RunContext) -> Evidence:
    """Runs the job's entry. An invalid problem raises ProblemError, and every verdict is evidence."""
    job = context.job
    _require_architecture(job.problem, context.device)
    seed, replayed = job.blank.seed, None
    if job.replay:
        saved = saved_run(job.replay, job.problem.id)
        seed, replayed = saved.seed, saved.workload
        context = replace(context, draws_on_device=context.draws_on_device and saved.drew_on_device)
    deciding = job.entry.only(job.deciding_files or job.entry.files)
    package = gpu_package(deciding) if context.device.info.kind == "cpu" else None
    notes = (context.device.note,) if context.device.note else ()
    if package or (context.device.info.kind == "cpu" and holds_cuda(deciding)):
        context = replace(context, device=EmulatedGpu())
    evidence = Evidence(context.device.info, seed, str(torch.__version__), device_notes=notes)
    if package:
        return replace(evidence, ending=Ending(Verdict.JUDGE_ERROR, str(NeedsGpuError(package))))
    evidence, context = _in_memory_that_fits(evidence, context, replayed)
    host = next((each for each in evidence.plan.workloads if each.has_test_cases), None)
    if evidence.ending or not (job.problem.hidden_tests and host):
        return evidence
    if ending := check_hidden_tests(context, host):
        return replace(evidence, ending=ending, hidden_tests="failed")
    return replace(evidence, hidden_tests="passed")


def _require_architecture(problem: Problem, device: Device) -> None:
    if problem.least_architecture and float(device.architecture or 0) < problem.least_architecture:
        raise ProblemError(
            f"{problem.id} needs a GPU of compute capability {problem.least_architecture:.1f} or later, "
            f"and this run is on {device.info.name}."
        )


def _in_memory_that_fits(evidence: Evidence, context: RunContext, replayed: int | None) -> tuple[Evidence, RunContext]:
    """Makes the visible calls. If they do not fit on a GPU, it starts again with the arenas in host memory."""
    try:
        return _with_visible_calls(evidence, context, replayed), context
    except _NO_ROOM:
        if context.shared_memory.is_on_host:
            raise
    context.progress("Starting again, with tensors in host memory")
    context.pool.end_spares()
    gc.collect()  # The first try's parts refer to each other, and hold its arenas.
    context.device.release_cached_memory()
    context, evidence = replace(context, is_short_of_memory=True), replace(evidence, device_notes=(_SHORT_OF_MEMORY,))
    return _with_visible_calls(evidence, context, replayed), context


def _with_visible_calls(evidence: Evidence, context: RunContext, replayed: int | None) -> Evidence:
    with ExitStack() as prebuild:
        if is_worth_it(context):
            prebuild.enter_context(building_ahead(context))
        try:
            runners = Runners(context, evidence.seed)
        except JudgeError as error:
            return replace(evidence, torch=None, ending=Ending(Verdict.JUDGE_ERROR, str(error)))
        reference_is_sound = False
        try:
            with watching_files(context.job.entry, runners.entry.scratch) as opened:
                evidence = _gathered(evidence, runners, prebuild, replayed)
            reference_is_sound = evidence.ending is None or evidence.ending.verdict is not Verdict.JUDGE_ERROR
        except _NO_ROOM:
            runners.end()
            raise
        finally:
            runners.close(reference_is_sound)
    return replace(evidence, opened_files=tuple(opened))


def _gathered(evidence: Evidence, runners: Runners, prebuild: ExitStack, replayed: int | None) -> Evidence:
    try:
        runners.context.progress("Loading")
        runners.emulate_if_needed()
        evidence = replace(evidence, plan=plan_run(runners.context, runners.reference, replayed))
        evidence = replace(evidence, timed=run_stages(runners, evidence.plan, prebuild))
    except RejectionError as error:
        if error.verdict is Verdict.WRONG_ANSWER and runners.models.entry.may_have_other_weights:
            raise NeedsTorchsWeightsError from None
        ending = Ending(error.verdict, error.message, _save_failure(runners))
        if error.verdict is Verdict.WRONG_ANSWER and runners.context.is_emulated:
            ending = replace(ending, dependence=find_dependence(runners.models))
        evidence = replace(evidence, ending=ending)
    except JudgeError as error:
        evidence = replace(evidence, ending=Ending(Verdict.JUDGE_ERROR, str(error)))
    checker = runners.checker
    disagree = runners.rules_disagree(accepted=evidence.ending is None)
    checked = Checked(runners.right_calls, checker.worst, checker.needed_reruns, checker.most_forgiven, disagree)
    return replace(evidence, checked=checked, execution=_execution(runners))


def _execution(runners: Runners) -> Execution:
    """Ends the entry's process, to have all that it printed."""
    models, client, builds = runners.models, runners.entry, runners.entry.builds
    try:
        log = client.log()
    except JudgeError:
        log = ""  # Its process was abandoned, or killed from outside.
    return Execution(
        dropout_off=runners.dropout_off,
        weights_copied=models.entry.weights_copied,
        has_checker=models.reference.has_checker,
        builds=tuple(builds.made),
        failed_build=client.failed_build,
        compiler=next((toolchain.compiler.version for toolchain in builds.toolchains), None),
        nvcc=next((toolchain.nvcc.version for toolchain in builds.toolchains if toolchain.nvcc), None),
        emulated_launches=models.entry.batches.last.launches,
        log=log,
    )


def _save_failure(runners: Runners) -> tuple[str, ...]:
    """Writes the failing call's inputs if the job asks for that, and gives the note that says so."""
    job, workload, failing = runners.context.job, runners.models.workload, runners.models.calls.failing
    if not job.save_failure:
        return ()
    if failing is None:
        return ("No inputs were saved, since no call was made.",)
    run = SavedRun(runners.seed, workload.position, runners.context.draws_on_device)
    try:
        save_failure(Path(job.save_failure), job.problem.id, run, failing, runners.reference.arena)
    except OSError as error:
        return (f"The failing inputs could not be saved to {job.save_failure}: {os.strerror(error.errno or 0)}.",)
    return (f"The failing inputs are saved. To judge them on any device, add: --replay {job.save_failure}",)
