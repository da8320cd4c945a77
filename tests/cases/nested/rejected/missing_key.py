"""One key is missing."""
# verdict: wrong_answer
# says: a dict with keys

from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        del out["empty"]
        return out
