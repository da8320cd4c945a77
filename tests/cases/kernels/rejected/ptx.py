"""Is right, with inline PTX."""
# verdict: judge_error
# device: emulated
# says: inline PTX (in kernel scaled)
# says: needs a GPU

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "ptx"
