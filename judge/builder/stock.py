"""The build that PyTorch itself would make."""

import os
import shlex
from pathlib import Path

import torch
from torch.utils import cpp_extension

from judge.builder.plan import Plan
from judge.builder.toolchain import cuda_home
from judge.protocol.builds import BuildFailed, BuildReply, Built


def build_stock(plan: Plan, folder: Path) -> BuildReply:
    """Changes the environment and torch's settings, so it needs a process of its own."""
    options, toolchain = plan.write_files(folder / "root"), plan.toolchain
    output = folder / "output"
    output.mkdir()
    os.environ["PATH"] = f"{Path(toolchain.ninja.path).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.environ.update(CXX=toolchain.compiler.path, TORCH_CUDA_ARCH_LIST=plan.spec.architectures, LC_ALL="C")
    if toolchain.nvcc:
        cpp_extension.CUDA_HOME = str(cuda_home(toolchain.nvcc))
    # Only the runner loads the library.
    cpp_extension._import_module_from_library = lambda *args, **kwargs: None
    try:
        cpp_extension.load(
            plan.spec.name,
            list(options.sources),
            extra_cflags=[*options.cflags, *_library_header_flags(plan, "-idirafter {}")],
            extra_cuda_cflags=[*options.cuda_flags, *_library_header_flags(plan, "-Xcompiler -idirafter,{}")],
            extra_ldflags=list(options.link_flags),
            extra_include_paths=list(options.include_folders),
            build_directory=str(output),
            with_cuda=plan.spec.with_cuda,
        )
    except (RuntimeError, ValueError) as error:
        return BuildFailed(str(error))
    return Built(str(output / f"{plan.spec.name}.so"))


def _library_header_flags(plan: Plan, template: str) -> list[str]:
    """Torch's headers need cuBLAS's and others. A small toolkit lacks them, and torch's wheels have them."""
    wheels = Path(torch.__file__).parent.parent / "nvidia"
    return [template.format(shlex.quote(str(path))) for path in sorted(wheels.glob("*/include")) if plan.spec.with_cuda]
