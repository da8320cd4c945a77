"""Fails an assert in a kernel."""
# verdict: runtime_error
# device: cuda
# device: emulated
# says: device-side assert

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "asserts"
