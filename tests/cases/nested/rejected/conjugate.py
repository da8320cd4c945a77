"""The imaginary parts have the wrong sign, by way of a lazy flag."""
# verdict: wrong_answer
# says: output['parts'][1][1]: 384 of 768

from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        out["parts"][1][1] = out["parts"][1][1].conj()
        return out
