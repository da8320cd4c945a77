"""Plays a match and writes up its result."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import torch

from judge.common.errors import JudgeError
from judge.common.text import printable, shortened
from judge.emulator.choice import gpu_package, holds_cuda
from judge.emulator.device import EmulatedGpu
from judge.emulator.limits import NeedsGpuError
from judge.protocol.jobs import Job, Judged
from judge.protocol.messages import Timing
from judge.referee.efficiency import with_efficiency
from judge.referee.endings import RejectionError
from judge.referee.failure_file import save_failure, saved_seed
from judge.referee.match import Match
from judge.referee.pool import Line
from judge.referee.scout import Scout
from judge.referee.statistics import estimate
from judge.referee.stopping import MIN_CALLS
from judge.referee.venue import Venue
from judge.results.result import Result, ToolchainInfo, Verdict

_MESSAGE_LENGTH, _LOG_LENGTH = 6000, 8000


def judge_job(venue: Venue) -> Judged:
    job = venue.job
    seed = saved_seed(job.replay, job.problem.id) if job.replay else job.blank.seed
    package = gpu_package(job.entry) if venue.device.info.kind == "cpu" else None
    if package or (venue.device.info.kind == "cpu" and holds_cuda(job.entry)):
        venue = replace(venue, device=EmulatedGpu())
    result = replace(job.blank, device=venue.device.info, seed=seed)
    if package:
        toolchain = replace(result.toolchain, torch=str(torch.__version__))
        return Judged(replace(result, message=printable(str(NeedsGpuError(package))), toolchain=toolchain))
    with ExitStack() as stack:
        try:
            scout = stack.enter_context(closing(Scout(venue))) if Scout.is_useful(venue) else None
            match = Match(venue, *_lines(venue), seed, end_scout=stack.close)
        except JudgeError as error:
            return Judged(replace(result, message=printable(str(error))))
        if scout:
            scout.recall()
        result = _concluded(result, match, job)
        driver = match.entry.driver
        ran_own_kernel = bool(driver.launches) if venue.is_emulated else driver.ran_own_kernel
        return Judged(
            result,
            ran_own_kernel=ran_own_kernel if result.accepted else None,
            rules_disagree=match.oracle.rules_disagree(result.accepted),
            checks_that_fit=match.checks_that_fit,
        )


def _concluded(result: Result, match: Match, job: Job) -> Result:
    try:
        result = _played(result, match, job)
        return replace(
            result,
            message=printable(shortened(result.message, _MESSAGE_LENGTH)),
            notes=tuple(map(printable, (*_how_it_was_judged(match, result), *result.notes))),
            calls=match.calls.count,
            toolchain=_toolchain(result.toolchain, match),
            builds=tuple(match.entry.remote.builds.made),
            log=printable(shortened(_log(match), _LOG_LENGTH)),
        )
    finally:
        match.close(reference_is_sound=result.verdict is not Verdict.JUDGE_ERROR)


def _lines(venue: Venue) -> tuple[Line, Line]:
    """The reference's runner and the entry's. They open the device while the referee does."""
    opening = [venue.pool.take_for_reference(venue.cache, venue.job.blank.problem_hash), venue.pool.take(venue.cache)]
    try:
        with closing(venue.new_lock()) as lock, lock.shared():
            venue.device.start()
        return opening[0].result(), opening[1].result()
    except BaseException:
        for line in opening:
            venue.pool.discard(line)
        raise


def _played(result: Result, match: Match, job: Job) -> Result:
    try:
        match.play()
    except RejectionError as error:
        if result.device.kind == "emulated" and _bypassed_the_emulator(match, error):
            return replace(result, message=f"{NeedsGpuError('CUDA without load_inline or load')}\n{error.message}")
        return replace(result, verdict=error.verdict, message=error.message, notes=_saved(match, job, result.seed))
    except JudgeError as error:
        return replace(result, verdict=Verdict.JUDGE_ERROR, message=str(error))
    result = replace(
        result,
        verdict=Verdict.ACCEPTED,
        message=f"right on all {match.calls.count:,} calls" if match.calls.count > 1 else "right on its one call",
        notes=tuple(_caveats(match)),
        worst_error=None if job.problem.allclose else match.oracle.checker.worst,
    )
    if result.device.kind == "emulated":
        return result
    result = _timed(result, match, job)
    return with_efficiency(result, match) if result.device.kind == "cuda" else result


def _bypassed_the_emulator(match: Match, error: RejectionError) -> bool:
    """A kernel from a real nvcc fails to launch here, and leaves its output unwritten."""
    return error.verdict is Verdict.WRONG_ANSWER and not match.entry.remote.builds.made


def _timed(result: Result, match: Match, job: Job) -> Result:
    audit = match.cross_check.audit
    samples_us = audit.believed_us if audit else match.entry.driver.samples_us
    own, reference = estimate(samples_us), estimate(match.reference.driver.samples_us)
    few = [f"The time limit allowed only {match.calls.count} calls, so the check and the times are less sure."]
    unranked = [f"Not ranked: {reason}." for reason in _reasons_not_to_rank(match, job)]
    return replace(
        result,
        notes=(*few * (match.calls.count < MIN_CALLS), *result.notes, *match.disturbances, *unranked),
        ranked=not unranked,
        time_us=round(own.median, 3),
        time_interval_us=(round(own.low, 3), round(own.high, 3)),
        reference_us=round(reference.median, 3),
        reference_interval_us=(round(reference.low, 3), round(reference.high, 3)),
        speedup=float(f"{reference.median / own.median:.5g}"),
        samples=len(match.entry.driver.samples_us),
    )


def _reasons_not_to_rank(match: Match, job: Job) -> Iterator[str]:
    driver, audit = match.entry.driver, match.cross_check.audit
    if not job.seed_is_secret:
        yield "the seed was known beforehand"
    if not match.calls.inputs_vary:
        yield "get_inputs() gives the same tensors every time, so an answer could be stored"
    if driver.ran_own_kernel is False and not job.problem.settings.rank_pytorch:
        yield "it runs no kernel of its own, only PyTorch's or a library's"
    if driver.timing is Timing.REFEREE:
        if not driver.cpu_clock.is_guarded:
            yield "this system keeps a runner's memory from the referee, so a time could be forged"
    elif not audit:
        yield "the referee cannot look at this output on the GPU, so a time could be forged"
    elif audit.is_noisy or (audit.raised_the_time and match.disturbances):
        yield "times varied too much, or the GPU was too busy, for the referee's clock to confirm this one"


def _caveats(match: Match) -> list[str]:
    notes, checker, by_our_rule = [], match.oracle.checker, not match.venue.job.problem.allclose
    if checker.needed_float64 and by_our_rule:
        notes.append("The reference is itself inexact, so some calls were checked against its float64 run.")
    if checker.most_forgiven and by_our_rule:
        notes.append(f"Up to {checker.most_forgiven:,} values of an output differed, which this problem allows.")
    for name, driver in (("entry", match.entry.driver), ("reference", match.reference.driver)):
        if driver.timing is Timing.UNGATED:
            notes.append(f"The {name} waits for the GPU inside forward, so its time includes its host work.")
    if (audit := match.cross_check.audit) and audit.raised_the_time:
        notes.append(f"Its time was raised: {audit.contradiction()}.")
    if match.cross_check.reference_was_slowed:
        notes.append("The reference was faster once the entry had ended, so only that time counts.")
    if failed := match.entry.remote.failed_build:
        notes.append(f"A build failed, and the entry went on without it: {failed.splitlines()[0]}")
    return notes


def _how_it_was_judged(match: Match, result: Result) -> list[str]:
    notes = _about_emulation(match, result.verdict) if result.device.kind == "emulated" else []
    if precision := match.venue.job.problem.precision:
        notes.append(f"Floating-point weights and inputs were cast to {precision}.")
    if match.venue.job.problem.allclose:
        notes.append("KernelBench's allclose decided, and not the judge's own rule.")
    if match.dropout_off:
        notes.append("The reference draws random numbers, so both models were judged with dropout off.")
    if result.verdict is Verdict.WRONG_ANSWER and not match.weights_copied:
        notes.append(
            "The two state_dicts differ in names or shapes, so no weights were copied. "
            "Use the reference's names, or create the parameters in its order."
        )
    return notes


def _about_emulation(match: Match, verdict: Verdict) -> list[str]:
    if verdict is Verdict.ACCEPTED:
        idle = ["None of its kernels ran, so they were not checked."] * (not match.entry.driver.launches)
        return ["Its CUDA code was emulated on the CPU, so it has no time and no rank.", *idle]
    if verdict is Verdict.WRONG_ANSWER:
        return [
            "Its CUDA code was emulated on the CPU. There, fresh memory holds NaN and threads take turns, even in one "
            "warp, so an unset value or a missing barrier fails although a GPU may let it pass."
        ]
    return []


def _saved(match: Match, job: Job, seed: int) -> tuple[str, ...]:
    if not job.save_failure:
        return ()
    if match.calls.failing is None:
        return ("No inputs were saved, since no call was made.",)
    try:
        save_failure(Path(job.save_failure), job.problem.id, seed, match.calls.failing, match.reference.remote.arena)
    except OSError as error:
        return (f"The failing inputs could not be saved to {job.save_failure}: {os.strerror(error.errno or 0)}.",)
    return (f"The failing inputs are saved. To judge them on any device, add: --replay {job.save_failure}",)


def _toolchain(known: ToolchainInfo, match: Match) -> ToolchainInfo:
    used = match.entry.remote.builds.toolchains
    return replace(
        known,
        torch=str(torch.__version__),
        compiler=next((toolchain.compiler.version for toolchain in used), None),
        nvcc=next((toolchain.nvcc.version for toolchain in used if toolchain.nvcc), None),
    )


def _log(match: Match) -> str:
    try:
        return match.entry.remote.log()
    except JudgeError:
        return ""  # Its process was abandoned, or killed from outside.
