"""One build with everything decided, and its cache key."""

import hashlib
import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

import torch
from msgspec import structs

from judge.builder.toolchain import Toolchain, cuda_home, find_nvcc, require_toolchain
from judge.common.codec import Tagged, encode
from judge.devices.torch_version import is_for_nvidia
from judge.emulator.compiler import processor_flags
from judge.problems.includes import included_files
from judge.protocol.builds import ROOT, BuildSpec, Options
from judge.sandbox.readable import allows

_KEY_VERSION = 1
_PACKAGE = Path(__file__).parents[1]
_RUNTIME_SOURCES = {
    "thin": [_PACKAGE / "builder/thin"],
    "emulator": [_PACKAGE / "emulator/runtime", _PACKAGE / "emulator/include", _PACKAGE / "builder/emulated.py"],
}
_COMPILER_VARIABLES = (
    *("CC", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"),
    *("NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
)


class RuntimePlan(Tagged, frozen=True):
    toolchain: Toolchain
    kind: Literal["thin", "emulator"] = "thin"

    def key(self) -> str:
        return _key(encode(self), _sources_digest(*_RUNTIME_SOURCES[self.kind]))


class Plan(Tagged, frozen=True):
    spec: BuildSpec
    toolchain: Toolchain
    runtime: str | None = None
    """The runtime library, for a thin build."""
    emulator: str | None = None
    """The emulator's library, for a build that runs on it."""
    trial: bool = False
    """Whether the build only checks that nvcc compiles it."""

    def key(self, readable: Sequence[str] | None = None) -> str:
        """Gives the cache key. The entry learns it, so it must not depend on a file that the sandbox hides."""
        # A library's folder is named by its own key, wherever the cache lies.
        runtime, emulator = (path and Path(path).parent.name for path in (self.runtime, self.emulator))
        plan = structs.replace(self, runtime=runtime, emulator=emulator)
        translation = emulator and [processor_flags(), _sources_digest(_PACKAGE / "emulator")]
        return _key(encode(plan), self.outside_headers(readable), self._outside_files(), translation)

    def outside_headers(self, readable: Sequence[str] | None = None) -> dict[str, str]:
        """Reads the included files that are neither the entry's, which the spec holds, nor the toolchain's."""
        versioned = [Path(torch.__file__).parent, *([cuda_home(self.toolchain.nvcc)] if self.toolchain.nvcc else [])]
        search = [
            folder
            for folder in self.spec.options.search_folders()
            if not folder.is_relative_to(ROOT) and not any(folder.resolve().is_relative_to(v) for v in versioned)
        ]
        headers = included_files("\n".join(self.spec.files.values()), None, search, partial(allows, readable))
        return {str(path): text for path, text in headers.items()}

    def _outside_files(self) -> dict[str, tuple[int, int]]:
        """Gives the size and date of each file that the flags name, such as a library."""
        words = " ".join(self.spec.options.flags())
        paths = [path for path in re.findall(r"/[^\s,'\"\0]+", words) if os.path.isfile(path)]
        return {path: (os.stat(path).st_size, os.stat(path).st_mtime_ns) for path in paths}

    def write_files(self, root: Path) -> Options:
        """Lays the spec's files out under `root`, and returns the options as they read there."""
        for name, text in self.spec.files.items():
            path = Path(name.replace(ROOT, str(root)))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace(ROOT, str(root)), errors="replace")
        return self.spec.options.moved(ROOT, str(root))


def make_plan(spec: BuildSpec, architecture: str | None) -> Plan:
    """Plans a build for the device in use, whatever GPU the entry's author had."""
    target = architecture if spec.with_cuda and architecture else ""
    # A suffix, as in 9.0a, unlocks instructions that the entry may rely on.
    if target and (special := re.search(rf"\b{re.escape(target)}[af]\b", spec.architectures)):
        target = special[0]
    # Another vendor's torch finds its own compiler.
    return Plan(replace(spec, architectures=target), require_toolchain(spec.with_cuda and is_for_nvidia()))


def make_runtime_plan() -> RuntimePlan:
    """Plans the build of the thin runtime. One library serves CUDA and C++ entries alike."""
    return RuntimePlan(require_toolchain(bool(torch.version.cuda and find_nvcc())))


def make_emulator_plan() -> RuntimePlan:
    return RuntimePlan(require_toolchain(False), "emulator")


def _key(*parts: object) -> str:
    surroundings = [_KEY_VERSION, sys.version, torch.__version__, torch.version.git_version]
    variables = [os.environ.get(name) for name in _COMPILER_VARIABLES]
    return hashlib.sha256(json.dumps([surroundings, variables, *parts], sort_keys=True).encode()).hexdigest()


@cache
def _sources_digest(*places: Path) -> str:
    files = sorted(file for place in places for file in (place, *place.rglob("*")))
    sources = (path.read_bytes() for path in files if path.suffix in (".h", ".inc", ".cpp", ".py"))
    return hashlib.sha256(b"".join(sources)).hexdigest()
