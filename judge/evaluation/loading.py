"""The first stage: loads both models, and checks their first call."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace

from judge.evaluation.models import Models, Runners
from judge.evaluation.plan import Workload
from judge.evaluation.reference import Case
from judge.problems.settings import Mode
from judge.protocol.messages import Draw
from judge.workers import limits

_log = logging.getLogger(__name__)


def load_models(runners: Runners, workload: Workload, prebuild: AbstractContextManager[object]) -> Models:
    """Loads both models for a workload, and checks their first call. `prebuild` ends once both are loaded."""
    models = runners.switch_to(workload)
    entry, reference = models.entry, models.reference
    entry.client.renew_time_limit(limits.time_limit_s(models.context.job))
    # The entry builds while the reference does its first work.
    with ThreadPoolExecutor(1) as pool, prebuild:
        loading = pool.submit(entry.load)
        try:
            first, entry_mode = _start_reference(models, runners.dropout_off)
            _set_limits(models)
            _log.info("the reference has answered its first call")
            if models.context.device.opens_slowly and not (loading.done() or reference.has_checker):
                models.oracle.warm_up(first)
        except BaseException:
            entry.client.abandon()
            raise
        loading.result()
        _log.info("the entry is loaded")
    models.context.progress("Checking")
    models.memory.require()
    entry.prepare(entry_mode)
    reference.client.drop("weights")
    models.calls.check([first], timed=False)
    entry.client.limit_s = limits.time_limit_s(models.context.job, reference.batches.call_s, reference.load_s)
    return models


def load_reference(runners: Runners, workload: Workload) -> Models:
    """Loads the reference alone, once the entry has ended, and has it answer a call."""
    models = runners.switch_to(replace(workload, is_replayed=False))
    _first_answer(models, runners.dropout_off)
    models.reference.client.drop("weights")
    return models


def _start_reference(models: Models, dropout_off: bool) -> tuple[Case, Mode]:
    """Gives its first call and the entry's mode. If it draws random numbers, it is loaded again with dropout off."""
    reference, oracle, mode = models.reference, models.oracle, models.context.job.problem.mode
    if not dropout_off:
        first = _first_answer(models, dropout_off=False)
        if not reference.batches.last.drew_random_numbers:
            return first, mode
    first = _first_answer(models, dropout_off=True)
    with reference.client.lock.shared():
        if reference.batches.last.drew_random_numbers:
            oracle.require_repeatable(first)
        if mode == "train":
            # Only eval mode switches off a dropout that the entry wrote itself. Use it if it changes nothing else.
            replica = reference.new_replica("eval")
            if not any(oracle.replica_mismatch(replica, models.calls.answer(1, timed=False)[0]) for _ in range(2)):
                mode = "eval"
            first = _first_answer(models, dropout_off=True)
    return first, mode


def _first_answer(models: Models, dropout_off: bool) -> Case:
    models.reference.load(dropout_off)
    if models.workload.is_replayed:
        return models.reference.answer([Draw("saved", 0)], timed=False)[0]
    return models.calls.answer(1, timed=False)[0]


def _set_limits(models: Models) -> None:
    job, reference, client = models.context.job, models.reference, models.entry.client
    is_on_gpu = models.context.device.info.kind == "cuda"
    limit_s = limits.first_gpu_call_limit_s if is_on_gpu else limits.time_limit_s
    client.limit_s = limit_s(job, reference.batches.call_s, reference.load_s)
    client.limit_memory(limits.memory_limit(job, reference.footprint()))
    if is_on_gpu:
        client.gpu_memory_limit = limits.gpu_memory_limit(job, reference.footprint())
