"""A Python integer is off by one."""
# verdict: wrong_answer
# says: output['rows'] is 17, expected 16

from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        out["rows"] += 1
        return out
