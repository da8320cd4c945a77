"""Writes past a shared array."""
# verdict: runtime_error
# device: emulated
# says: it wrote past the end of the shared variable of_warps (16 bytes), at byte 16

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "past_shared"
