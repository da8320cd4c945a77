"""Reads the other warps' sums without waiting for them."""
# verdict: wrong_answer
# device: emulated
# says: output 0
# says: Look for a missing barrier

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "no_barrier"
