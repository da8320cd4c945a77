"""Loads a float4 from an odd place."""
# verdict: runtime_error
# device: cuda
# device: emulated
# says: misaligned address

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "misaligned"
