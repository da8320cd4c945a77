"""Its bound is off by one, so it copies what lies after the input to after the output."""
# verdict: runtime_error
# device: emulated
# says: kernel scaled made an illegal memory access: it wrote past the end of a tensor of 28,028 bytes, at byte 28,028

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "writes_past"
