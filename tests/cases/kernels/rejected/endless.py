"""Its kernel never ends, which under emulation looks just like a slow one."""
# verdict: judge_error
# device: emulated
# says: time limit of 4 s
# says: needs a GPU
# time limit: 4

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "endless"
