"""One boolean is flipped."""
# verdict: wrong_answer
# says: worst at [2, 5]

from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        out["parts"][0][2, 5] ^= True
        return out
