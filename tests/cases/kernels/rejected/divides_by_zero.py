"""Divides an integer by zero, which a GPU lets pass."""
# verdict: judge_error
# device: emulated
# says: division by zero (in kernel scaled)
# says: needs a GPU

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "divides_by_zero"
