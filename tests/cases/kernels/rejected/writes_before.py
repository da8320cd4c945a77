"""Writes to index -1."""
# verdict: runtime_error
# device: emulated
# says: it wrote 4 bytes before the start of a tensor

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "writes_before"
