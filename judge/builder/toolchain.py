"""Finds the compilers. It loads without torch."""

import glob
import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from judge.common.errors import JudgeError
from judge.devices.torch_version import cuda_version

HOW_TO_GET = {
    "compiler": "Install g++ (Debian and Ubuntu: `sudo apt install g++`), or set CXX.",
    "nvcc": (
        "Install the CUDA toolkit of torch's CUDA version, and put nvcc on PATH or set CUDA_HOME. "
        "From CUDA 13 on, `pip install 'cuda-toolkit[nvcc,cccl]'` will do."
    ),
    "ninja": "Install it with `pip install ninja`.",
    "Python headers": "Install them (Debian and Ubuntu: `sudo apt install python3-dev`).",
}


@dataclass(frozen=True)
class Tool:
    path: str
    version: str


@dataclass(frozen=True)
class Toolchain:
    compiler: Tool
    ninja: Tool
    nvcc: Tool | None
    """The CUDA compiler, only for builds with CUDA."""


def require_toolchain(with_cuda: bool) -> Toolchain:
    compiler = _required("compiler", find_compiler())
    if find_python_headers() is None:
        _required("Python headers", None)
    return Toolchain(compiler, _required("ninja", find_ninja()), _required("nvcc", find_nvcc()) if with_cuda else None)


def _required(name: str, tool: Tool | None) -> Tool:
    if tool is None:
        needed = "a C++ compiler" if name == "compiler" else name
        raise JudgeError(f"the build needs {needed}, which this machine lacks. {HOW_TO_GET[name]}")
    return tool


@cache
def find_compiler() -> Tool | None:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    path = shutil.which(command[-1]) or (None if os.environ.get("CXX") else shutil.which("g++"))
    version = _output(path, "--version")
    return Tool(path, version.splitlines()[0]) if path and version else None


@cache
def find_ninja() -> Tool | None:
    # A virtual environment that is not activated has its ninja off PATH.
    path = shutil.which("ninja", path=sysconfig.get_path("scripts")) or shutil.which("ninja")
    if path is None and importlib.util.find_spec("ninja"):
        path = shutil.which("ninja", path=importlib.import_module("ninja").BIN_DIR)
    version = _output(path, "--version")
    return Tool(path, version) if path and version else None


@cache
def find_nvcc() -> Tool | None:
    """Finds the first nvcc for torch's major version of CUDA, or else the first of any."""
    first = None
    for nvcc in _every_nvcc():
        if not nvcc_mismatch(nvcc):
            return nvcc
        first = first or nvcc
    return first


def nvcc_mismatch(nvcc: Tool) -> str | None:
    """Says how to get a matching nvcc, if this one is for another major version of CUDA than torch."""
    wanted = cuda_version() or nvcc.version
    if (major := wanted.partition(".")[0]) == nvcc.version.partition(".")[0]:
        return None
    # NVIDIA's wheels for CUDA 12 hold no nvcc.
    wheel = f"run `pip install 'cuda-toolkit[nvcc,cccl]=={wanted}.*'`, or " if int(major) >= 13 else ""
    return (
        f"This nvcc is {nvcc.version}, and torch is built for CUDA {wanted}. "
        f"To get a matching nvcc, {wheel}install a CUDA {major} toolkit and set CUDA_HOME to it."
    )


def _every_nvcc() -> Iterator[Tool]:
    """Yields each real nvcc, inside its toolkit, even when PATH holds a link or a wrapper script."""
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    places = [*(f"{home}/bin" for home in homes if home), *os.get_exec_path(), "/usr/local/cuda/bin"]
    for pattern in (
        "/usr/local/cuda-*/bin",
        *(f"{glob.escape(folder)}/nvidia/cu*/bin" for folder in sys.path if folder),
    ):
        places += sorted(glob.glob(pattern), reverse=True)
    for found in filter(None, (shutil.which("nvcc", path=place) for place in dict.fromkeys(places))):
        for path in (os.path.realpath(found), found):
            here = re.search(r"^#\$ _HERE_=(.+)$", _output(path, "--dryrun", "-E", "-x", "cu", os.devnull), re.M)
            version = re.search(r", V([\d.]+)", _output(path, "--version"))
            if here and version:
                yield Tool(os.path.normpath(f"{here[1]}/nvcc"), version[1])
                break


def find_in_toolkit(program: str) -> str | None:
    nvcc = find_nvcc()
    return shutil.which(program) or (shutil.which(program, path=Path(nvcc.path).parent) if nvcc else None)


def cuda_home(nvcc: Tool) -> Path:
    return Path(nvcc.path).parent.parent


def find_python_headers() -> Path | None:
    folder = Path(sysconfig.get_path("include", scheme="posix_prefix"))
    return folder if (folder / "Python.h").exists() else None


def _output(program: str | None, *arguments: str) -> str:
    if program is None:
        return ""
    try:
        done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return (done.stdout + done.stderr).strip()
