"""Compiles an extension against the thin headers."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

from judge.builder.plan import Plan
from judge.builder.thin import headers, split_nvcc
from judge.builder.thin.library import DECLARATIONS, TORCH_INCLUDE
from judge.builder.toolchain import cuda_home
from judge.builder.torch_build import compile_extension, use_as_nvcc, use_only
from judge.protocol.builds import BuildFailed, BuildReply

# Torch has these loaded, so stock builds find them without asking to be linked.
_LOADED_LIBRARIES = {"cublas": "cublas(Lt)?", "cudnn": "cudnn", "curand": "curand", "cufft": "cufft", "openmp": "gomp"}


def build_thin(plan: Plan, runtime: str, folder: Path) -> BuildReply:
    """Builds with the thin headers and libraries. Torch still writes the commands, so flags match the stock build."""
    if isinstance(includes := lay_out_headers(plan, folder), BuildFailed):
        return includes
    libraries = [shlex.quote(runtime)]
    if nvcc := plan.toolchain.nvcc:
        use_as_nvcc(split_nvcc, nvcc.path)
        includes.append(cuda_home(nvcc) / "include")
        libraries += [*(shlex.quote(f"-L{cuda_home(nvcc) / name}") for name in ("lib64", "lib")), "-lcudart"]
    use_only(includes, libraries + _loaded_libraries(" ".join([_code(plan), *plan.spec.options.flags()])))
    options = plan.write_files(folder / "root")
    # A missing symbol must fail here, where the stock build can still take over.
    options = replace(options, link_flags=(*options.link_flags, "-Wl,-z,defs"))
    return compile_extension(plan.spec.name, options, plan.toolchain, plan.spec.architectures, folder)


def lay_out_headers(plan: Plan, folder: Path) -> list[Path] | BuildFailed:
    """Writes the thin headers that the source needs, and returns the folders to search."""
    assert plan.runtime is not None
    if reason := headers.why_not_thin(code := _code(plan)):
        return BuildFailed(f"error: {reason}")
    include = folder / "include"
    headers.write_shims(include, TORCH_INCLUDE)
    headers.write_for_source(include, code, json.loads(Path(plan.runtime).with_name(DECLARATIONS).read_text()))
    return [include, headers.INCLUDE]


def _code(plan: Plan) -> str:
    return headers.without_comments("\n".join([*plan.spec.files.values(), *plan.outside_headers().values()]))


def _loaded_libraries(code: str) -> list[str]:
    loaded = Path("/proc/self/maps").read_text(errors="replace")
    wanted = [pattern for word, pattern in _LOADED_LIBRARIES.items() if re.search(word, code)]
    paths = {
        match[0] for pattern in wanted for match in re.finditer(rf"/.*/lib{pattern}(-\w+)?\.so[.\d]*$", loaded, re.M)
    }
    return ["-Wl,--as-needed", *map(shlex.quote, sorted(paths))]
