"""Compiles an extension against the thin headers."""

import json
import os
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch.utils import cpp_extension

from judge.builder.plan import Plan
from judge.builder.thin import headers
from judge.builder.thin.library import DECLARATIONS, TORCH_INCLUDE
from judge.builder.toolchain import cuda_home
from judge.builder.torch_build import compile_extension
from judge.protocol.builds import BuildFailed, BuildReply

# Torch has these loaded, so stock builds find them without asking to be linked.
_AMBIENT_LIBRARIES = {"cublas": "cublas(Lt)?", "cudnn": "cudnn", "curand": "curand", "cufft": "cufft", "openmp": "gomp"}


def build_thin(plan: Plan, runtime: Path, folder: Path) -> BuildReply:
    """Torch still writes the commands, so every flag is as in the stock build. Only headers and libraries differ."""
    code = headers.without_comments("\n".join([*plan.spec.files.values(), *plan.outside_headers().values()]))
    if reason := headers.why_not_thin(code):
        return BuildFailed(f"error: {reason}")
    include = folder / "include"
    headers.write_stand_ins(include, TORCH_INCLUDE)
    headers.write_for_source(include, code, json.loads(runtime.with_name(DECLARATIONS).read_text()))
    includes, libraries = [include, headers.INCLUDE], [shlex.quote(str(runtime))]
    if nvcc := plan.toolchain.nvcc:
        splitter = [sys.executable, "-IS", str(Path(__file__).with_name("split_nvcc.py")), nvcc.path]
        os.environ["PYTORCH_NVCC"] = shlex.join(splitter).replace("$", "$$")
        includes.append(cuda_home(nvcc) / "include")
        libraries += [*(shlex.quote(f"-L{cuda_home(nvcc) / name}") for name in ("lib64", "lib")), "-lcudart"]
    libraries += _ambient_libraries(" ".join([code, *plan.spec.options.flags()]))
    extension: Any = cpp_extension
    extension.include_paths = lambda *args, **kwargs: [str(path) for path in includes if path != Path("/usr/include")]
    extension._prepare_ldflags = lambda flags, *args, **kwargs: [*flags, *libraries]
    options = plan.write_files(folder / "root")
    # A missing symbol must fail here, where the stock build can still take over.
    options = replace(options, link_flags=(*options.link_flags, "-Wl,-z,defs"))
    return compile_extension(plan.spec.name, options, plan.toolchain, plan.spec.architectures, folder)


def _ambient_libraries(code: str) -> list[str]:
    loaded = Path("/proc/self/maps").read_text(errors="replace")
    wanted = [pattern for word, pattern in _AMBIENT_LIBRARIES.items() if re.search(word, code)]
    paths = {
        match[0] for pattern in wanted for match in re.finditer(rf"/.*/lib{pattern}(-\w+)?\.so[.\d]*$", loaded, re.M)
    }
    return ["-Wl,--as-needed", *map(shlex.quote, sorted(paths))]
