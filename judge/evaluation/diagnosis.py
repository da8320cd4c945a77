"""Repeats an emulated call that was wrong, to see whether its output depends on thread order or on unset memory."""

from contextlib import suppress
from functools import partial

import torch

from judge.checking.outputs import flat, read_outputs
from judge.common.errors import JudgeError
from judge.emulator.choice import holds_cuda_source
from judge.emulator.notes import Dependence
from judge.evaluation.models import Models
from judge.evaluation.reference import Case
from judge.protocol.channel import ProtocolError
from judge.protocol.messages import Done, Vary
from judge.workers.endings import RejectionError

_BASELINE = Vary(descending=False, zeroed=True)
# The order goes first, since a read that comes too early often finds unset memory too.
_VARIATIONS: dict[Dependence, Vary] = {
    "thread order": Vary(descending=True, zeroed=True),
    "unset memory": Vary(descending=False, zeroed=False),
}
_LONGEST_CALL_S = 10.0
_LEAST_CHANGE, _ROUNDING_STEPS, _MOST_ROUNDING = 1e-3, 16, 0.25


def find_dependence(models: Models) -> Dependence | None:
    """Says what the failing call's output changes with, if anything. The entry's runner is of no use afterwards."""
    case, batches = models.calls.failing, models.entry.batches
    if case is None or not batches.last.launches or batches.call_s > _LONGEST_CALL_S:
        return None
    output = partial(_output, models, case, 2 + 4 * batches.call_s)
    # The verdict stands, whatever becomes of these calls.
    with suppress(RejectionError, JudgeError, ProtocolError):
        baseline = output(_BASELINE)
        for dependence, variation in _VARIATIONS.items():
            # Triton's interpreter has no threads.
            if variation.descending and not holds_cuda_source(models.context.job.entry):
                continue
            if _differ(baseline, varied := output(variation)):
                # An entry with state or random numbers changes its output by itself.
                repeats = not (_differ(baseline, output(_BASELINE)) or _differ(varied, output(variation)))
                return dependence if repeats else None
    return None


def _output(models: Models, case: Case, limit_s: float, variation: Vary) -> list[torch.Tensor]:
    entry = models.entry
    entry.client.renew_time_limit(limit_s)
    entry.client.request(variation, Done)
    entry.run([case])
    return [flat(each).clone() for each in read_outputs(entry.layout(case), entry.client.arena, torch.float64).values()]


def _differ(one: list[torch.Tensor], other: list[torch.Tensor]) -> bool:
    return any(map(differ_beyond_rounding, one, other))


def differ_beyond_rounding(one: torch.Tensor, other: torch.Tensor) -> bool:
    """Says whether two outputs differ by more than adding up in another order explains, as atomics do."""
    if not one.is_floating_point():
        return not torch.equal(one, other)
    share = min(max(_LEAST_CHANGE, _ROUNDING_STEPS * torch.finfo(one.dtype).eps), _MOST_ROUNDING)
    if one.dtype.itemsize < 4:
        one, other = one.float(), other.float()
    sizes = one[one.isfinite() & (one != 0)].abs()
    typical = float(sizes.median()) if len(sizes) else 0.0
    return not torch.allclose(one, other, rtol=share, atol=share * typical, equal_nan=True)
