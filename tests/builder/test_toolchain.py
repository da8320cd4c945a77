"""Which nvcc is taken, and what happens if it does not match torch."""

import sys
from pathlib import Path

import pytest

from judge.builder import service, toolchain
from judge.builder.toolchain import Tool, Toolchain, find_nvcc
from judge.common.errors import JudgeError
from judge.protocol.builds import Built


def toolkit(folder, version):
    (nvcc := Path(folder, "bin/nvcc").absolute()).parent.mkdir(parents=True)
    nvcc.write_text(f"#!/bin/sh\necho '#$ _HERE_={nvcc.parent}'\necho 'release, V{version}'\n")
    nvcc.chmod(0o755)
    return Tool(str(nvcc), version)


@pytest.mark.parametrize(("cuda", "taken"), [("21.4", "home"), ("22.0", "wheel"), ("23.0", "home"), (None, "home")])
def test_an_nvcc_that_matches_torch_comes_first(cuda, taken, monkeypatch):
    found = {"home": toolkit("home", "21.8.93"), "wheel": toolkit("site/nvidia/cu22", "22.1.80")}
    monkeypatch.setenv("CUDA_HOME", str(Path("home").absolute()))
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path("site").absolute())])
    monkeypatch.setattr(toolchain, "cuda_version", lambda: cuda)
    assert find_nvcc.__wrapped__() == found[taken]


@pytest.mark.parametrize(
    ("symbol", "nvcc", "is_refused"),
    [
        (b"_ZN2at4cuda26getCurrentDevicePropertiesEv", "12.8.93", True),
        (b"_ZN10judge_thin12cuda_context19getDevicePropertiesEa", "12.8.93", True),
        (b"_ZN2at4cuda26getCurrentDevicePropertiesEv", "13.1.80", False),
        (b"cudaGetDeviceProperties_v2", "12.8.93", False),
    ],
)
def test_a_library_that_would_misread_the_gpus_properties_is_the_machines_fault(symbol, nvcc, is_refused, monkeypatch):
    monkeypatch.setattr(toolchain, "cuda_version", lambda: "13.0")
    Path("library.so").write_bytes(b"\0" + symbol + b"\0")
    built, tools = Built("library.so"), Toolchain(Tool("", ""), Tool("", ""), Tool("nvcc", nvcc))
    if is_refused:
        with pytest.raises(JudgeError, match=r"cuda-toolkit\[nvcc,cccl\]==13.0"):
            service._if_it_suits_torch(built, tools)
    else:
        assert service._if_it_suits_torch(built, tools) == built
