"""Leaves the last value unwritten."""
# verdict: wrong_answer
# device: cuda
# device: emulated
# says: 1 of 7,007 values is off

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "unset_output"
