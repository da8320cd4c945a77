"""Sessions on a simulated GPU, and a problem and an entry for them."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import QuickSession, run_in_every_process

TOP = "from simulated_gpu import double, launch, synchronize, work_on_host\n"
PROBLEM = f"""
import torch
{TOP}
class Model(torch.nn.Module):
    def forward(self, x):
        return double(double(x, 45), 55)
get_inputs, get_init_inputs = lambda: [torch.randn(64, 96)], list
"""
PLAIN = "return double(double(x, 3), 4)"


@contextmanager
def simulated_session(installing, site, device, sandbox):
    """`installing` is the code that puts the simulated GPU in place, in each of the judge's processes."""
    for module in Path(__file__).parent.glob("simulated_*.py"):
        shutil.copy(module, site)
    with pytest.MonkeyPatch.context() as patch, QuickSession(device, sandbox=sandbox) as session:
        run_in_every_process(installing, site, patch)
        yield session
