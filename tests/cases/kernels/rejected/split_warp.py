"""Half of each warp waits at a barrier while the other half waits for it at a shuffle."""
# verdict: runtime_error
# device: emulated
# says: kernel row_sums is in a deadlock

from _spoilt import Spoilt


class ModelNew(Spoilt):
    bug = "split_warp"
