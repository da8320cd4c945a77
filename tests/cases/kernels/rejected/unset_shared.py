"""Adds up shared memory that nothing wrote."""
# verdict: wrong_answer
# device: emulated
# says: got nan

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "unset_shared"
