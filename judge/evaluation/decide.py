"""Decides a result from the evidence. It touches no process, device or file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from judge.common.text import printable, shortened
from judge.emulator.choice import holds_cuda_source
from judge.emulator.limits import NeedsGpuError
from judge.emulator.notes import emulation_notes
from judge.evaluation.evidence import Ending, Evidence, TimedWorkload
from judge.evaluation.figures import combined, workload_result
from judge.evaluation.own_code import OwnCode
from judge.protocol.jobs import Job, Judged
from judge.results.measurement import Method
from judge.results.result import Result, Verdict
from judge.timing.policy import MIN_CALLS
from judge.timing.times import Times, times_from

TimedWorkloads = Sequence[tuple[TimedWorkload, Times]]
_MESSAGE_LENGTH, _LOG_LENGTH = 6000, 8000
_METHOD_NOTES = {
    Method.SPAN_WITH_HOST_WORK: "works on the host between its launches, and the GPU's idle time there counts.",
    Method.SPAN_ON_OTHER_STREAM: (
        "launches on a stream that does not wait for the current one, so its host work counts. "
        "Call stream.wait_stream(torch.cuda.current_stream()) first."
    ),
    Method.EVENTS: "was timed with CUDA events, so a wait for the GPU at the end of forward counts.",
}


def decide(job: Job, evidence: Evidence) -> Judged:
    """Gives the result, and what a batch wants to know besides."""
    execution = evidence.execution
    result = replace(
        job.blank,
        device=evidence.device,
        seed=evidence.seed,
        calls=evidence.checked.right_calls,
        toolchain=replace(job.blank.toolchain, torch=evidence.torch, compiler=execution.compiler, nvcc=execution.nvcc),
        builds=execution.builds,
        log=printable(shortened(execution.log, _LOG_LENGTH)),
    )
    timed = [(each, times_from(each.measurement)) for each in evidence.timed.workloads] if evidence.timed else []
    if ending := _ending(job, evidence, timed):
        result = replace(result, verdict=ending.verdict, message=ending.message, notes=ending.notes)
    else:
        result = _accepted(result, job, evidence, timed)
    notes = (*_how_it_was_judged(job, evidence, result.verdict), *result.notes)
    message = printable(shortened(result.message, _MESSAGE_LENGTH))
    ran_own_kernel = evidence.timed.own_code.does_work if evidence.timed else bool(execution.emulated_launches)
    return Judged(
        replace(result, message=message, notes=tuple(map(printable, notes))),
        ran_own_kernel=ran_own_kernel if result.accepted else None,
        rules_disagree=evidence.checked.rules_disagree,
        failed_hidden_tests=evidence.hidden_tests == "failed",
        opened_files=evidence.opened_files,
    )


def _ending(job: Job, evidence: Evidence, timed: TimedWorkloads) -> Ending | None:
    """Says why the entry is not accepted, if it is not."""
    ending = evidence.ending
    for each, times in timed:
        if times.verification and times.verification.shows_forgery:
            return Ending(Verdict.RULE_VIOLATION, each.workload.named(times.verification.contradiction()))
    is_wrong = ending is not None and ending.verdict is Verdict.WRONG_ANSWER
    # A kernel from a real nvcc fails to launch under emulation, and leaves its output unwritten.
    is_unbuilt = evidence.device.kind == "emulated" and not evidence.execution.builds and holds_cuda_source(job.entry)
    if ending and is_wrong and is_unbuilt:
        return Ending(Verdict.JUDGE_ERROR, f"{NeedsGpuError('CUDA without load_inline or load')}\n{ending.message}")
    return ending


def _accepted(result: Result, job: Job, evidence: Evidence, timed: TimedWorkloads) -> Result:
    result = replace(
        result,
        verdict=Verdict.ACCEPTED,
        message=f"right on all {result.calls:,} calls" if result.calls > 1 else "right on its one call",
        notes=tuple(_about_the_calls(job, evidence)),
        worst_error=None if job.problem.allclose else evidence.checked.worst_error,
    )
    if evidence.timed is None:
        return result
    own_code, settings = evidence.timed.own_code, job.problem.settings
    rated_workloads = [workload_result(each, times) for each, times in timed]
    workloads = [workload for workload, _ in rated_workloads]
    whole = combined(workloads, settings.score)
    notes = [
        [*_about_the_times(job, each, times), *on_rating]
        for (each, times), (_, on_rating) in zip(timed, rated_workloads, strict=True)
    ]
    unranked = [f"Not ranked: {reason}." for reason in _reasons_not_to_rank(job, own_code, timed)]
    return replace(
        result,
        notes=(*result.notes, *_by_workload(timed, notes), *unranked),
        ranked=not unranked,
        time_us=whole.time_us,
        time_interval_us=whole.time_interval_us,
        reference_us=whole.reference_us,
        reference_interval_us=whole.reference_interval_us,
        speedup=whole.speedup,
        throughput=whole.throughput,
        floor=whole.floor,
        workloads=tuple(workloads) if settings.workloads else (),
        own_share=own_code.share and float(f"{own_code.share:.3g}"),
        samples=sum(len(each.measurement.entry.times_us) for each, _ in timed),
        measurement=None if settings.workloads else whole.measurement,
    )


def _by_workload(timed: TimedWorkloads, said: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yields what holds for every workload once, and the rest with its workload's name."""
    for text in dict.fromkeys(chain.from_iterable(said)):
        workloads = [each.workload for (each, _), own in zip(timed, said, strict=True) if text in own]
        yield from [text] if len(workloads) == len(timed) else (workload.named(text) for workload in workloads)


def _reasons_not_to_rank(job: Job, own_code: OwnCode, timed: TimedWorkloads) -> Iterator[str]:
    settings = job.problem.settings
    if job.seed_is_shared:
        yield "it shared its inputs with the other entries, and a rank needs a run of its own"
    elif not job.seed_is_secret:
        yield "the seed was known beforehand"
    yield from _by_workload(timed, [[*_weaknesses(each)] for each, _ in timed])
    if why := own_code.why_unranked(settings.rank_pytorch, settings.min_own_share):
        yield why
    yield from _by_workload(timed, [[*_doubts(job, times)] for _, times in timed])


def _doubts(job: Job, times: Times) -> Iterator[str]:
    if times.why_unconfirmed and (times.is_confirmable or not job.problem.rank_unconfirmed):
        yield times.why_unconfirmed


def _weaknesses(timed: TimedWorkload) -> Iterator[str]:
    if not timed.inputs_vary:
        yield "get_inputs() gives the same tensors every time, so an answer could be stored"
    elif timed.trivial_answer:
        yield f"{timed.trivial_answer} would have passed every call, so an entry need not compute anything"


def _about_the_calls(job: Job, evidence: Evidence) -> Iterator[str]:
    checked = evidence.checked
    if checked.needed_reruns and not job.problem.allclose:
        yield "Some values differ from the reference's, but its runs in a wider dtype show that this is only rounding."
    if checked.most_forgiven and not job.problem.allclose:
        yield f"Up to {checked.most_forgiven:,} values of an output differed, which this problem allows."
    if left_out := evidence.plan.left_out:
        yield f"Nothing was timed. These are too large without a GPU, and were left out: {'; '.join(left_out)}."
    if evidence.hidden_tests == "passed":
        yield "It passed the problem's hidden tests too."
    elif job.problem.hidden_tests and left_out:
        yield "The hidden tests were left out too."
    if failed := evidence.execution.failed_build:
        yield f"A build failed, and the entry went on without it: {failed.splitlines()[0]}"


def _about_the_times(job: Job, timed: TimedWorkload, times: Times) -> Iterator[str]:
    measurement = timed.measurement
    if timed.calls < MIN_CALLS:
        yield f"Its calls take long, so it got only {timed.calls} calls. The verdict and the times are less certain."
    for name, samples in (("entry", measurement.entry), ("reference", measurement.reference)):
        if samples.method in _METHOD_NOTES:
            yield f"The {name} {_METHOD_NOTES[samples.method]}"
    if times.verification and times.verification.raised_the_time:
        yield f"Its time was raised: {times.verification.contradiction()}."
    if job.problem.rank_unconfirmed and not times.is_confirmable:
        yield "The referee's clock did not confirm this time, which this contest allows."
    if times.reference_was_slowed:
        yield "The reference was faster once the entry had ended, so the speedup uses that later time."
    yield from measurement.disturbances


def _how_it_was_judged(job: Job, evidence: Evidence, verdict: Verdict) -> Iterator[str]:
    execution = evidence.execution
    yield from evidence.device_notes
    if evidence.device.kind == "emulated":
        dependence = evidence.ending.dependence if evidence.ending else None
        yield from emulation_notes(job.entry, verdict, bool(execution.emulated_launches), dependence)
    if job.problem.precision:
        yield f"Floating-point weights and inputs were cast to {job.problem.precision}."
    if execution.has_checker and verdict is Verdict.ACCEPTED:
        yield "The problem's own check_output decided whether the output is right."
    elif job.problem.allclose:
        yield "KernelBench's allclose decided, and not the judge's own rule."
    if execution.dropout_off:
        yield "The reference draws random numbers, so both models were judged with dropout off."
    if verdict is Verdict.WRONG_ANSWER and not execution.weights_copied:
        yield (
            "The two state_dicts differ in names or shapes, so no weights were copied. "
            "Use the reference's names, or create the parameters in its order."
        )
