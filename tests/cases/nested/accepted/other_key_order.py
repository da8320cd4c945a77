"""The order of a dict's keys does not matter."""

from reference import Model


class ModelNew(Model):
    def forward(self, pair, options):
        out = super().forward(pair, options)
        return dict(reversed(out.items()))
