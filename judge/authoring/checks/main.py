"""The process that examines one problem after another. Each job's entry is the reference itself."""

import socket
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import torch

from judge.authoring.check import invalid
from judge.authoring.checks.choices import other_right_answers
from judge.authoring.checks.junk_trials import JunkTrials
from judge.authoring.checks.precision import half_precision, rounding
from judge.authoring.checks.subject import Subject
from judge.common.errors import JudgeError, MisfitError, ProblemError
from judge.common.text import printable, shortened, size_text
from judge.evaluation.main import judge_job, serve
from judge.evaluation.plan import Workload, plan_run, timed_workloads
from judge.evaluation.reference import reference_client
from judge.protocol.jobs import Finding, Judged
from judge.protocol.values import place_name, stored_size, tensors
from judge.results.result import DeviceInfo, Result, Verdict
from judge.sandbox.process import Spawner
from judge.workers.context import RunContext

# Below either, the launch is most of a time. A CPU's own time says too little about a GPU's.
_SHORTEST_GPU_US, _FEWEST_BYTES = 4.0, 2**20
_NAMED_WEIGHTS, _MESSAGE_LENGTH = 4, 3000


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    serve(connection, spawner, scratch, _examine)


def try_trivial_answers(context: RunContext) -> Judged:
    """Makes only the check that a batch needs."""
    return _with_findings(context, _untried(context))


def _examine(context: RunContext) -> Judged:
    result = judge_job(context).result
    if result.verdict is Verdict.JUDGE_ERROR:
        return Judged(result)
    return _with_findings(context, result)


def _with_findings(context: RunContext, result: Result) -> Judged:
    findings = []
    try:
        for finding in _trivial_findings(context) if context.job.only_junk else _findings(context, result):
            findings.append(finding)
    except ProblemError as error:
        if isinstance(error, MisfitError) and not context.shared_memory.is_on_host:
            context.pool.end_spares()
            return _with_findings(replace(context, is_short_of_memory=True), result)
        findings.append(invalid(error))
    except JudgeError as error:
        return Judged(replace(context.job.blank, device=result.device, message=printable(str(error))))
    texts = (replace(each, message=printable(shortened(each.message, _MESSAGE_LENGTH))) for each in findings)
    return Judged(result, tuple(texts))


def _untried(context: RunContext) -> Result:
    with closing(context.new_lock()) as lock, lock.shared():
        context.device.start()
    blank = context.job.blank
    toolchain = replace(blank.toolchain, torch=str(torch.__version__))
    return replace(blank, verdict=Verdict.ACCEPTED, device=context.device.info, toolchain=toolchain)


def _workloads_to_check(context: RunContext) -> list[Workload]:
    """Gives the timed workloads that this device can run, or else the problem's last test."""
    timed, problem_hash = timed_workloads(context.job.problem), context.job.blank.problem_hash
    if not context.job.problem.settings.tests:
        return timed
    connection = context.pool.take_for_reference(problem_hash).result()
    with closing((client := reference_client(context, connection)).lock):
        try:
            planned = plan_run(context, client).workloads
        finally:
            context.pool.close(connection)
    return [each for each in timed if each.position in {one.position for one in planned}] or [planned[-1]]


def _trivial_findings(context: RunContext) -> Iterator[Finding]:
    for workload in _workloads_to_check(context):
        with closing(Subject(context, workload.arguments)) as subject:
            _, keeps_state = _second_copy(subject)
        for finding in JunkTrials(context, workload.arguments, keeps_state).run():
            yield replace(finding, message=workload.named(finding.message))


def _findings(context: RunContext, result: Result) -> Iterator[Finding]:
    """Gives each check that all workloads pass once, and every other finding with its workload's name."""
    if not result.accepted:
        advice = "Right entries would be rejected too. Fix the reference, or raise the limits in problem.yaml."
        yield Finding(
            "own_entry", "failed", f"judged as an entry, the reference gets {result.verdict}: {result.message}", advice
        )
        return
    hidden = ", and on the hidden tests" if context.job.problem.hidden_tests else ""
    yield Finding("own_entry", "passed", f"judged as an entry, the reference passes on {result.calls:,} calls{hidden}")
    workloads = _workloads_to_check(context)
    times_us = [each.reference_us for each in result.workloads or (result,)]
    if unchecked := len(context.job.problem.settings.workloads or [{}]) - sum(each.is_timed for each in workloads):
        yield Finding("workloads", "skipped", f"{unchecked} of the timed shapes are too large to check without a GPU")
    if len(workloads) == 1:
        yield from _findings_on(context, workloads[0], times_us[0])
        return
    found = [
        (workload, finding)
        for workload, time_us in zip_longest(workloads, times_us)
        for finding in _findings_on(context, workload, time_us)
    ]
    shown = {finding.check for _, finding in found if finding.status != "passed"}
    for workload, finding in found:
        if finding.status != "passed":
            yield replace(finding, message=workload.named(finding.message))
        elif finding.check not in shown:
            shown.add(finding.check)
            yield finding


def _findings_on(context: RunContext, workload: Workload, reference_us: float | None) -> Iterator[Finding]:
    context.progress(workload.named("Checking the reference"))
    with closing(Subject(context, workload.arguments)) as subject:
        repeatable, keeps_state = _second_copy(subject)
        yield repeatable
        yield from _written_arguments(subject)
        if workload.position < len(timed_workloads(context.job.problem)):
            yield _length(subject, context.device.info, reference_us)
        yield _parameters(subject, keeps_state)
        yield other_right_answers(subject)
        # These compare value by value, which says nothing where several answers are right.
        if compares_values := not subject.reference.has_checker:
            yield from rounding(subject)
    if compares_values:
        with closing(Subject(context, workload.arguments)) as subject:
            yield from half_precision(subject)
    context.progress(workload.named("Checking whether trivial answers pass"))
    yield from JunkTrials(context, workload.arguments, keeps_state).run()


def _length(subject: Subject, device: DeviceInfo, reference_us: float | None) -> Finding:
    reference = subject.reference
    if device.kind == "cuda" and reference_us is not None:
        message = f"the reference takes {reference_us:,.1f} µs on {device.name}"
        too_short = reference_us < _SHORTEST_GPU_US
    else:
        size = reference.input_size + reference.output_size + stored_size(reference.weights)
        too_short = size < _FEWEST_BYTES
        message = f"a call's tensors come to {f'{size / 1024:,.0f} KiB' if too_short else size_text(size)}"
    if not too_short:
        return Finding("length", "passed", message)
    advice = "Make the inputs larger. Otherwise every entry takes about as long as an empty launch."
    return Finding("length", "warning", f"{message}, so it is likely too short to time on a GPU", advice)


def _second_copy(subject: Subject) -> tuple[Finding, bool]:
    """Checks that a second copy of the reference agrees, and says whether the answer depends on earlier calls."""
    replica, oracle = subject.reference.new_replica(), subject.oracle
    with subject.drawn(1) as (case,):
        if not subject.outputs(case.answer):
            raise ProblemError("Its output holds no values, so there is nothing to check.")
        if oracle.replica_mismatch(replica, case, unless_broken=True):
            oracle.require_repeatable(case)
        if replica.broken:
            return Finding("repeatable", "skipped", "a second copy of the reference could not be run"), False
        keeps_state = oracle.replica_mismatch(replica, case) is not None
    message = "a second copy of the reference gives the same answer"
    if subject.dropout_off:
        message += ", with dropout off"
    return Finding("repeatable", "passed", message), keeps_state


def _written_arguments(subject: Subject) -> Iterator[Finding]:
    reference = subject.reference
    if written := [place_name("input", location) for location in reference.latest.written]:
        message = f"what the reference writes into {', '.join(written)} is part of the answer"
        advice = "If an entry need not make that write, name the argument under `scratch` in problem.yaml."
        yield Finding("in_place", "warning", message, advice)


def _parameters(subject: Subject, keeps_state: bool) -> Finding:
    client, plain = subject.reference.client, []
    with client.lock.shared():
        for (name, *_), value in tensors(subject.reference.weights).items():
            weight = client.arena.tensor(value)
            if weight.is_floating_point() and weight.numel() and any((weight == n).all() for n in (0, 1)):
                plain.append(str(name))
    if not plain:
        return Finding("parameters", "passed", "no parameter is all ones or all zeros")
    more = f" and {len(plain) - _NAMED_WEIGHTS:,} more" if len(plain) > _NAMED_WEIGHTS else ""
    message = f"an entry can ignore weights that are all ones or all zeros: {', '.join(plain[:_NAMED_WEIGHTS])}{more}"
    if keeps_state:
        message += ", unless forward updates it"
    advice = "Give them random values in Model.__init__, as with nn.init.uniform_(self.norm.weight, 0.5, 1.5)."
    return Finding("parameters", "warning", message, advice)
