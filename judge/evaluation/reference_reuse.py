"""Decides whether a reference's runner can serve the next job on its problem, and keeps or ends it."""

from contextlib import closing, suppress

from judge.common.errors import JudgeError
from judge.evaluation.reference import Reference
from judge.protocol.messages import Unload, Unloaded
from judge.workers.endings import RejectionError


def release_reference(reference: Reference, reuse: bool) -> None:
    """Ends the reference's runner. With `reuse`, the pool keeps it instead, if it is unchanged and small."""
    context, client = reference.context, reference.client
    with closing(client.lock), suppress(JudgeError, RejectionError):
        if reuse and _is_unchanged(reference) and _shrink(reference):
            context.pool.keep(context.job.blank.problem_hash, client.connection)
            return
    context.pool.close(client.connection)


def _is_unchanged(reference: Reference) -> bool:
    context = reference.context
    # Switching dropout off is for good, as is emulating, and an extension may hold state that no import resets.
    if reference.dropout_off or context.is_emulated or reference.client.builds.made or reference.is_spent:
        return False
    # If memory was short, its arena lies where the next run's does not.
    return not (reference.may_be_damaged or context.is_short_of_memory)


def _shrink(reference: Reference) -> bool:
    """Unloads the model where a new runner would take long to start, and says whether it now holds little memory."""
    device, client = reference.context.device, reference.client
    is_small = client.arena.total_size() + reference.footprint() <= 2 * device.batch_bytes
    if not device.opens_slowly or (is_small and not reference.replica_count):
        return is_small
    reference.renew_time_limit()
    client.drop_all()
    unloaded = client.request(Unload(), Unloaded)
    client.exported.clear()
    return unloaded.memory_held <= device.batch_bytes
