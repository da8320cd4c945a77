"""Triton's kernels are compiled for a GPU without one, and reach only their own entry."""

import io
from contextlib import closing
from zipfile import ZipFile

import pytest
from support import AFFINE

from judge.problems.problem import text_problem
from judge.problems.sources import text_sources
from judge.protocol.jobs import DeviceDescription
from judge.results.result import DeviceInfo
from judge.scheduling.examiner import Examiner, Options
from judge.scheduling.prebuilder import Prebuilder

pytest.importorskip("triton")
pytestmark = pytest.mark.slow

PROBLEM = text_problem((AFFINE / "reference.py").read_text())
GPU = DeviceDescription("cuda:0", DeviceInfo("cuda", "Some GPU"), "8.6")
TUNED = """
import torch, triton, triton.language as tl

ONE = torch.ones(1, device="cuda")

@triton.autotune([triton.Config({"block": 128}), triton.Config({"block": 256})], key=["count"], cache_results=True)
@triton.jit
def affine(x, one, y, count, block: tl.constexpr):
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + at, 2 * tl.load(x + at, at < count) + tl.load(one), at < count)

class ModelNew(torch.nn.Module):
    def forward(self, x):
        assert x.is_cuda and x.device.type == "cuda"
        y = torch.empty(x.shape, device=x.device)
        affine[lambda chosen: (triton.cdiv(x.numel(), chosen["block"]),)](x.cuda(), ONE, y, x.numel())
        return y * float(y.isfinite().all())
"""
COUNTS_KERNELS = """
import json, pathlib, torch

groups = pathlib.Path.home().glob(".triton/cache/*/__grp__*")
paths = [pathlib.Path(path) for group in groups for path in json.loads(group.read_text())["child_paths"].values()]
print("kernels:", sum(path.suffix == ".cubin" and path.exists() for path in paths))

class ModelNew(torch.nn.Module):
    def forward(self, x):
        return 2 * x + 1
"""


def test_every_configuration_is_compiled_ahead_for_its_own_entry():
    with closing(Examiner("cpu")) as examiner, closing(Prebuilder("cpu", sandbox=True, slots=1)) as prebuilder:
        built = prebuilder.prebuild(examiner.job(PROBLEM, text_sources(TUNED, "tuned.py"), Options()), GPU)
        with ZipFile(io.BytesIO(built.triton_cache)) as archive:
            assembly = [archive.read(name) for name in archive.namelist() if name.endswith(".ptx")]
            assert [name for name in archive.namelist() if "autotune" in name] == []
        assert [b".target sm_86" in each for each in assembly] == [True, True]
        counting = text_sources(COUNTS_KERNELS, "counting.py")
        for cache, count in ((built.triton_cache, 2), (b"", 0)):
            result = examiner.judge(PROBLEM, counting, Options(timing="quick", triton_cache=cache))
            assert f"kernels: {count}" in result.log


def test_a_preloaded_triton_has_hashed_itself_and_caches_in_the_entrys_own_folder():
    looks = """
import pathlib, sys
cache = sys.modules["triton.runtime.cache"]
print("hashed:", cache.triton_key.cache_info().currsize)
print("own:", pathlib.Path(cache.get_cache_manager("00").put("text", "file")).is_relative_to(pathlib.Path.home()))
"""
    if not hasattr(pytest.importorskip("triton.runtime.cache"), "triton_key"):
        pytest.skip("this Triton hashes itself elsewhere")
    with closing(Examiner("cpu", preloads_triton=True)) as examiner:
        result = examiner.judge(PROBLEM, text_sources(looks + COUNTS_KERNELS, "looking.py"), Options(timing="quick"))
    assert result.log.splitlines()[:2] == ["hashed: 1", "own: True"], result.message
