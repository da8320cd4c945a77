"""Hands a kernel a tensor that is on the host."""
# verdict: runtime_error
# device: emulated
# says: it read through a pointer to host memory

from _spoilt import Spoilt


class ModelNew(Spoilt):
    def forward(self, x):
        self.scale.data = self.scale.data.cpu()
        return super().forward(x)
