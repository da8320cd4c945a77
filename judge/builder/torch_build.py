"""Has PyTorch's own `load` compile and link, without loading the result."""

import os
import shlex
from pathlib import Path

import torch
from torch.utils import cpp_extension

from judge.builder.toolchain import Toolchain, cuda_home
from judge.protocol.builds import BuildFailed, BuildReply, Built, Options


def compile_extension(
    name: str, options: Options, toolchain: Toolchain, architectures: str, folder: Path
) -> BuildReply:
    """Changes the environment and torch's settings, so it needs a process of its own."""
    output = folder / "output"
    output.mkdir()
    os.environ["PATH"] = f"{Path(toolchain.ninja.path).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.environ.update(CXX=toolchain.compiler.path, LC_ALL="C", TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES="1")
    # Torch wants an architecture even where no source is CUDA.
    os.environ["TORCH_CUDA_ARCH_LIST"] = architectures or "8.0"
    wheel_headers = []
    if toolchain.nvcc:
        cpp_extension.CUDA_HOME = str(cuda_home(toolchain.nvcc))
        # Torch's headers need cuBLAS's and others. A small toolkit lacks them, and torch's wheels have them.
        wheels = Path(torch.__file__).parent.parent / "nvidia"
        wheel_headers = [shlex.quote(str(path)) for path in sorted(wheels.glob("*/include"))]
    cpp_extension._import_module_from_library = lambda *args, **kwargs: None
    try:
        cpp_extension.load(
            name,
            list(options.sources),
            extra_cflags=[*options.cflags, *(f"-idirafter {path}" for path in wheel_headers)],
            extra_cuda_cflags=[*options.cuda_flags, *(f"-Xcompiler -idirafter,{path}" for path in wheel_headers)],
            extra_ldflags=list(options.link_flags),
            extra_include_paths=list(options.include_folders),
            build_directory=str(output),
            with_cuda=toolchain.nvcc is not None,
        )
    except (RuntimeError, ValueError) as error:
        return BuildFailed(str(error))
    return Built(str(output / f"{name}.so"))
