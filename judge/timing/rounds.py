"""Times both models in rounds of calls, until the policy says enough."""

from typing import Protocol

from judge.timing.policy import Progress, is_settled, next_batch, policy_for
from judge.timing.timer import Timer
from judge.workers.context import RunContext

_WARM_UP_CALLS = 2
_LOOK_AROUND_EVERY_S = 0.25


class Rounds(Protocol):
    """Where the calls come from."""

    def play(self, count: int, time_reference: bool) -> None:
        """Draws, times and checks so many calls."""
        ...

    def largest_batch(self) -> int: ...

    def calls(self) -> int:
        """Counts the checked calls of the whole run, with those that are sure to follow."""
        ...

    def now_s(self) -> float:
        """Reads a clock that stands still while other runs have the device."""
        ...


def time_both(context: RunContext, entry: Timer, reference: Timer, rounds: Rounds) -> list[str]:
    """Fills both timers with samples. Returns what may have disturbed them."""
    precision, client = context.device.precision, entry.batches.client
    disturbances: list[str] = []

    def play(count: int) -> float:
        start_s = rounds.now_s()
        rounds.play(count, time_reference=not is_settled(reference.times_us, precision))
        return rounds.now_s() - start_s

    hurried = entry.batches.call_s * 10 > client.limit_s - client.used_s
    count = min(1 if hurried else _WARM_UP_CALLS, rounds.largest_batch())
    round_s, spent_s, looked_s = play(count) / count, 0.0, 0.0
    while True:
        progress = Progress(
            calls=rounds.calls(),
            samples=min(len(entry.times_us), len(reference.times_us)),
            is_settled=is_settled(entry.times_us, precision) and is_settled(reference.times_us, precision),
            spent_s=spent_s,
            round_s=round_s,
            entry_call_s=entry.batches.call_s,
            entry_left_s=client.limit_s - client.used_s,
            limit_s=client.limit_s,
        )
        policy = policy_for(context.job, entry.samples(), reference.samples(), round_s)
        if not (count := min(next_batch(policy, progress), rounds.largest_batch())):
            return disturbances + context.disturbances()
        took_s = play(count)
        round_s, spent_s = took_s / count, spent_s + took_s
        if spent_s - looked_s >= _LOOK_AROUND_EVERY_S:
            looked_s = spent_s
            disturbances += context.disturbances()
