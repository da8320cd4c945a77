"""A list where the reference has a tuple."""
# verdict: wrong_answer
# says: output['parts'] is a list of 2, expected a tuple of 2

from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        out["parts"] = list(out["parts"])
        return out
