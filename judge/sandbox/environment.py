"""The caller's variables that confined processes get. The fork server has no others, or its children would too."""

import os
import site

READABLE_VARIABLE = "JUDGE_READABLE"
READING_ADVICE = f"{READABLE_VARIABLE} names more folders that the sandbox may read."
SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
_PASSED = (
    *(READABLE_VARIABLE, *SEARCH_PATHS, "TMPDIR", "LANG", "LC_ALL", "TZ"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONNOUSERSITE", "PYTHONDONTWRITEBYTECODE"),
    *("CC", "CXX", "CUDA_HOME", "CUDA_PATH", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "MAX_JOBS"),
    *("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING", "JUDGE_PORTABLE"),
    *("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION", "PYTORCH_ROCM_ARCH", "ROCM_HOME"),
    *("ROCM_PATH", "MACA_VISIBLE_DEVICES", "MACA_PATH", "MACA_CLANG_PATH", "CUCC_PATH"),
    *("OMP_NUM_THREADS", "OMP_WAIT_POLICY", "MKL_NUM_THREADS"),
    *("TRITON_PTXAS_PATH", "TRITON_LIBCUDA_PATH", "HF_HOME", "HF_HUB_CACHE", "TORCH_HOME"),
)


def passed_variables() -> dict[str, str]:
    passed = {name: os.environ[name] for name in _PASSED if name in os.environ}
    readable = [os.path.abspath(path) for path in passed.get(READABLE_VARIABLE, "").split(os.pathsep) if path]
    passed["HF_HUB_OFFLINE"] = "1"  # There is no network, and the client would go on trying.
    return passed | {"PYTHONUSERBASE": site.getuserbase(), READABLE_VARIABLE: os.pathsep.join(readable)}
