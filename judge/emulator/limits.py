"""Names what the emulator cannot run."""

import re
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec

from judge.common.errors import JudgeError

TRITON = "Triton"
GET_TRITON = "With Triton 3.6 or later (`pip install triton`), its kernels can be checked without a GPU."
_OLDEST_TRITON = (3, 6)
# Tried only on a line that has failed to compile, and on the compiler's words about it.
_CONSTRUCTS = {
    r"\b(nvcuda|wmma)\b": "tensor cores (wmma)",
    r"\b(cublas[A-Z]|CUBLAS_|getCurrentCUDABlas)": "cuBLAS",
    r"\b(cudnn[A-Z]|CUDNN_|getCudnnHandle)": "cuDNN",
    r"\bcurand(\b|[A-Z_])": "cuRAND",
    r"\b(cufft[A-Z]|CUFFT_)": "cuFFT",
    r"\bcu(sparse|solver)": "cuSPARSE or cuSOLVER",
    r"\bcub(\s*::|'|;)": "CUB",
    r"\bthrust(\s*::|'|;|/)": "Thrust",
    r"\b(cutlass|cute)(\s*::|'|;|/)": "CUTLASS",
    r"\b__nv_fp[468]": "8-bit or smaller floats",
    r"\b(tex[123]D|surf[123]D|cudaTexture|cudaSurface)": "textures",
    r"\b(__pipeline_|memcpy_async|__cvta_|CUtensorMap)": "asynchronous copies",
    r"\b(__cluster_dims__|this_cluster)": "block clusters",
    r"\b(coalesced_(threads|group)|labeled_partition)": "coalesced groups",
    r"\b(cudaGraph|cudaStreamBeginCapture)": "CUDA graphs",
    r"\bcudaLaunch": "a launch without <<< >>>",
    r"<cuda/": "libcu++",
}


class NeedsGpuError(JudgeError):
    def __init__(self, construct: str, details: str = "") -> None:
        if construct == TRITON:
            super().__init__(f"it uses Triton, which is not installed or too old. {GET_TRITON}")
        else:
            super().__init__(f"it uses {construct}, which cannot be emulated, so it needs a GPU\n{details}".strip())


class Imitation:
    """Replaces an object that takes a real GPU. Code that asks for an attribute which it lacks needs a GPU."""

    title: str


def can_interpret_triton() -> bool:
    """Says whether a Triton is installed whose interpreter the emulator knows."""
    if not find_spec("triton"):
        return False
    # Torch's nightly builds bring it under other names, and those are new enough.
    with suppress(metadata.PackageNotFoundError):
        return tuple(map(int, metadata.version("triton").split(".")[:2])) >= _OLDEST_TRITON
    return True


def construct_in(compile_error: str) -> str | None:
    return next((name for pattern, name in _CONSTRUCTS.items() if re.search(pattern, compile_error)), None)
