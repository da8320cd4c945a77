"""Has PyTorch's own `load` compile and link, without loading the result."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.utils import cpp_extension

from judge.builder.toolchain import Toolchain, cuda_home
from judge.common.text import shortened
from judge.protocol.builds import BuildFailed, BuildReply, Built, Options

_KEPT_OUTPUT = 2**19
_WHEELS = Path(torch.__file__).parent.parent / "nvidia"


def compile_extension(
    name: str,
    options: Options,
    toolchain: Toolchain,
    architectures: str,
    folder: Path,
    last_headers: Sequence[Path] = (),
    with_cuda: bool = False,
) -> BuildReply:
    """Compiles and links an extension. It changes the environment and torch's settings, so it needs its own process."""
    output = folder / "output"
    output.mkdir()
    os.environ["PATH"] = f"{Path(toolchain.ninja.path).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.environ.update(CXX=toolchain.compiler.path, LC_ALL="C", TORCH_EXTENSION_SKIP_NVCC_GEN_DEPENDENCIES="1")
    # Torch wants an architecture even where no source is CUDA.
    os.environ["TORCH_CUDA_ARCH_LIST"] = architectures or "8.0"
    wheel_headers, wheel_libraries = [], []
    if toolchain.nvcc:
        cpp_extension.CUDA_HOME = str(cuda_home(toolchain.nvcc))
        # A small toolkit lacks cuBLAS and the other libraries, and torch's wheels have them.
        wheel_headers = [shlex.quote(str(path)) for path in (*sorted(_WHEELS.glob("*/include")), *last_headers)]
        wheel_libraries = [shlex.quote(f"-L{_linkable_wheel_libraries(folder / 'lib', cuda_home(toolchain.nvcc))}")]
    cpp_extension._import_module_from_library = lambda *args, **kwargs: None
    try:
        cpp_extension.load(
            name,
            list(options.sources),
            extra_cflags=[*options.cflags, *(f"-idirafter {path}" for path in wheel_headers)],
            extra_cuda_cflags=[*options.cuda_flags, *(f"-Xcompiler -idirafter,{path}" for path in wheel_headers)],
            extra_ldflags=[*options.link_flags, *wheel_libraries],
            extra_include_paths=list(options.include_folders),
            build_directory=str(output),
            with_cuda=with_cuda or toolchain.nvcc is not None,
        )
    except (RuntimeError, ValueError) as error:
        return BuildFailed(shortened(str(error), _KEPT_OUTPUT))
    return Built(str(output / f"{name}.so"))


def use_only(includes: Sequence[Path], libraries: Sequence[str]) -> None:
    """Makes torch use these headers and libraries, in place of those that it gives every extension."""
    extension: Any = cpp_extension
    extension.include_paths = lambda *args, **kwargs: [str(path) for path in includes if path != Path("/usr/include")]
    extension._prepare_ldflags = lambda flags, *args, **kwargs: [*flags, *libraries]


def use_as_nvcc(script: ModuleType, compiler: str) -> None:
    """Makes torch run a script in place of nvcc, with a compiler as its first argument."""
    command = [sys.executable, "-IS", str(script.__file__), compiler]
    os.environ["PYTORCH_NVCC"] = shlex.join(command).replace("$", "$$")


def _linkable_wheel_libraries(folder: Path, toolkit: Path) -> Path:
    """Links the wheels' libraries into `folder` under names that `-lcublas` finds, which libcublas.so.13 is not."""
    folder.mkdir()
    # The CUDA runtime must be the one that nvcc compiles for.
    found = {path.stem: path for path in _WHEELS.glob("*/lib/lib*.so.*") if not path.name.startswith("libcudart")}
    found |= {path.stem: path for path in toolkit.glob("lib/libcudart.so.??")}
    # For `-lcuda`, as tensor maps need. Containers often have the driver only as libcuda.so.1.
    found |= {path.name: path for path in toolkit.glob("lib64/stubs/libcuda.so")}
    for name, path in found.items():
        (folder / name).symlink_to(path)
    return folder
