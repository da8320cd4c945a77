"""Uses more dynamic shared memory than its launch asks for."""
# verdict: runtime_error
# device: emulated
# says: past the end of the dynamic shared memory (512 bytes)

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "past_dynamic"
