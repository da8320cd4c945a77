"""Spins on a flag that nothing sets."""
# verdict: runtime_error
# device: emulated
# says: kernel scaled is in a deadlock

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "awaits_nobody"
