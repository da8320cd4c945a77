"""The builder's work for a run without a GPU."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

import torch
from torch.utils import cpp_extension

from judge.builder.plan import Plan, RuntimePlan
from judge.builder.thin import split_nvcc
from judge.builder.thin.build import lay_out_headers
from judge.builder.toolchain import cuda_home
from judge.builder.torch_build import compile_extension, use_as_nvcc, use_only
from judge.emulator import compiler, headers
from judge.protocol.builds import BuildFailed, BuildReply, Options

_SOURCES = headers.INCLUDE.with_name("runtime")
_GPU_LIBRARY = re.compile(r"-l\s*:?(lib)?(cu|nv|nccl|torch_cuda|c10_cuda)\S*")
_TORCH_LIBRARIES = [shlex.quote(f"-L{Path(torch.__file__).with_name('lib')}"), "-lc10", "-ltorch_cpu", "-ltorch_python"]


def build_emulator(plan: RuntimePlan, folder: Path) -> BuildReply:
    name = f"libjudge_emulator_{plan.key()[:16]}"
    options = Options(
        # The slowest first, so that the cores finish together.
        sources=tuple(map(str, sorted(_SOURCES.glob("*.cpp"), key=lambda path: path.stem != "operators"))),
        include_folders=(str(headers.INCLUDE),),
        cflags=("-O2", "-w", "-fno-semantic-interposition", "-fcf-protection=none"),
        link_flags=(f"-Wl,-soname,{name}.so", "-Wl,-Bsymbolic-functions", "-pthread", "-ldl"),
    )
    return compile_extension(name, options, plan.toolchain, "", folder)


def build_for_emulator(plan: Plan, emulator: str, folder: Path) -> BuildReply:
    headers.write_shims(shims := folder / "cuda")
    if isinstance(options := _choose_headers(plan, folder), BuildFailed):
        return options
    use_as_nvcc(compiler, plan.toolchain.compiler.path)
    # A missing symbol must fail a thin build, so that the stock build can take over.
    linking = [shlex.quote(plan.runtime), "-Wl,-z,defs"] if plan.runtime else _TORCH_LIBRARIES
    options = replace(
        options,
        # First, in case the entry names a real toolkit's folder.
        include_folders=(str(shims), str(headers.INCLUDE), *options.include_folders),
        link_flags=(*options.link_flags, shlex.quote(emulator), *linking),
    )
    return compile_extension(plan.spec.name, options, plan.toolchain, plan.spec.architectures, folder, with_cuda=True)


def try_nvcc(plan: Plan, folder: Path) -> BuildReply:
    """Checks whether nvcc compiles the extension. Torch may be a CPU build, so nothing is linked in."""
    assert plan.toolchain.nvcc is not None
    headers.write_headers(lacking := folder / "lacking", headers.LIBRARY_HEADERS, "#include <cuda_bf16.h>\n")
    if isinstance(options := _choose_headers(plan, folder, cuda_home(plan.toolchain.nvcc) / "include"), BuildFailed):
        return options
    if plan.runtime:
        use_as_nvcc(split_nvcc, plan.toolchain.nvcc.path)
    # A CPU build of torch lacks the file that this turns off.
    unconfigured = "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"
    options = replace(options, cflags=(*options.cflags, unconfigured), cuda_flags=(*options.cuda_flags, unconfigured))
    return compile_extension(plan.spec.name, options, plan.toolchain, plan.spec.architectures, folder, [lacking])


def _choose_headers(plan: Plan, folder: Path, *toolkit: Path) -> Options | BuildFailed:
    includes = lay_out_headers(plan, folder) if plan.runtime else [*map(Path, cpp_extension.include_paths())]
    if isinstance(includes, BuildFailed):
        return includes
    use_only([*includes, *toolkit], [])
    options = plan.write_files(folder / "root")
    return replace(options, link_flags=tuple(filter(None, (_GPU_LIBRARY.sub("", flag) for flag in options.link_flags))))
