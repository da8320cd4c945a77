"""Reads a few values past the end of each row, and so of the input."""
# verdict: runtime_error
# device: emulated
# says: kernel row_sums made an illegal memory access: it read past the end of a tensor of 28,028 bytes
# says: in block (6, 0, 0)

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "reads_past"
