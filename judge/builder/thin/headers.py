"""The headers that a thin build sees, beyond the fixed ones in include/."""

import re
from collections.abc import Iterable
from pathlib import Path

INCLUDE = Path(__file__).with_name("include")
Declarations = dict[str, dict[str, str]]
"""C++ declarations of operations, by kind and then by name."""

SHIMS = {
    "extension": ["torch/extension.h", "torch/python.h", "torch/torch.h"],
    "torch": ["torch/all.h"],
    "types": ["torch/types.h"],
    "aten": [
        *("ATen/ATen.h", "ATen/Dispatch.h", "ATen/Tensor.h", "ATen/core/Tensor.h", "ATen/Functions.h"),
        *("ATen/DeviceGuard.h", "ATen/TensorIndexing.h", "ATen/core/TensorAccessor.h", "ATen/TensorUtils.h"),
        *("c10/core/ScalarType.h", "c10/core/Device.h", "c10/core/DeviceGuard.h", "c10/core/TensorOptions.h"),
        *("c10/util/Exception.h", "c10/util/Optional.h", "c10/util/ArrayRef.h", "c10/util/Half.h"),
        "c10/util/BFloat16.h",
    ],
    "library": ["torch/library.h"],
    "parallel": ["ATen/Parallel.h"],
    "accumulate": ["ATen/AccumulateType.h", "ATen/OpMathType.h"],
    "cuda_exception": ["c10/cuda/CUDAException.h"],
    "cuda_stream": ["c10/cuda/CUDAStream.h", "c10/cuda/CUDAFunctions.h"],
    "cuda_empty": ["ATen/cuda/EmptyTensor.h"],
    "cuda_guard": ["c10/cuda/CUDAGuard.h"],
    "cuda_context": ["ATen/cuda/CUDAContext.h", "ATen/cuda/CUDAContextLight.h", "ATen/cuda/Exceptions.h"],
    "nothing": ["pybind11/pybind11.h", "pybind11/stl.h"],
}
# Torch's own, which know nothing of Tensor. So Half's arithmetic, for one, is not a copy.
BORROWED = [
    *("torch/headeronly", "c10/macros", "c10/cuda/CUDAMathCompat.h", "c10/util/BFloat16-math.h", "c10/util/irange.h"),
    *("c10/util/TypeSafeSignMath.h", "c10/util/complex.h", "c10/util/complex_math.h", "c10/util/complex_utils.h"),
    *(f"c10/util/Float8_{kind}.h" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")),
    *("ATen/ceil_div.h", "ATen/NumericUtils.h", "ATen/cuda/Atomic.cuh", "ATen/cuda/DeviceUtils.cuh"),
]
# Before 2.9 these lie in c10, where shims hide some of them.
_MOVED = ("macros/Macros.h", "util/Half.h", "util/BFloat16.h")
_BORROWED_BEFORE_THE_MOVE = (
    "c10/util/*-inl.h",
    "c10/util/bit_cast.h",
    "c10/util/floating_point_utils.h",
    "c10/util/Float8_fnuz_cvt.h",
    "torch/headeronly/*/*.h",
)

_STANDARD = {
    "algorithm": "sort stable_sort clamp reverse find find_if any_of all_of none_of count count_if transform for_each "
    "min_element max_element minmax minmax_element unique remove remove_if rotate copy_n copy_if generate upper_bound "
    "nth_element partial_sort binary_search replace is_sorted",
    "iterator": "ostream_iterator",
    "iostream": "cout cerr clog endl flush ostream",
    "sstream": "stringstream ostringstream istringstream",
    "iomanip": "setw setprecision setfill fixed scientific",
    "functional": "function bind ref cref hash plus multiplies",
    "numeric": "iota accumulate reduce inner_product partial_sum inclusive_scan exclusive_scan gcd lcm",
    "memory": "unique_ptr shared_ptr make_unique make_shared",
    "mutex": "mutex lock_guard unique_lock call_once once_flag",
    "map": "map multimap",
    "set": "set multiset",
    "ctime": "time clock",
    **{name: name for name in ("unordered_map", "unordered_set", "atomic", "chrono", "deque", "list", "variant")},
}
_FOR_EMPTY_CUDA = {"empty", "empty_strided"}
_BOTH_HALVES = r"REDUCED_FLOATING|/(Atomic|DeviceUtils|NumericUtils|complex)\."
_BY_PATTERN = {
    r"\bm(in|ax)\s*(<[^>]*>)?\s*\(\s*\{": "#include <algorithm>",
    rf"(?i)half|BFloat16-math|{_BOTH_HALVES}": "#include <torch/headeronly/util/Half.h>",
    rf"(?i)bfloat|bf16|{_BOTH_HALVES}": "#include <torch/headeronly/util/BFloat16.h>",
    "Float8": "#include <c10/util/Float8_e4m3fn.h>\n#include <c10/util/Float8_e5m2.h>",
    r"\bTORCH_LIBRARY": "#define JUDGE_THIN_NAMES_LIBRARY",
    r"\b(__half|__nv_bfloat16|nv_bfloat16)": "#define JUDGE_THIN_NAMES_HALVES",
    r"\b(cublas|CUBLAS_)": "#define JUDGE_THIN_NAMES_CUBLAS",
}
_COMMENT_OR_STRING = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//.*|/\*[\s\S]*?\*/""")
_TORCHS_HEADERS = r"(?:torch|ATen|c10|caffe2|pybind11|fmt)/|Python"
# A test of torch's macros or headers could come out differently, and still compile.
_ASKS_ABOUT_TORCH = re.compile(
    r"^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b(?:.*\\\n)*?.*?"
    rf"\b(__has_include(?=\s*\((?!\s*[<\"](?!{_TORCHS_HEADERS})))|(?:TORCH_(?!VERSION|EXTENSION_NAME)|AT_|C10_|CAFFE2_|PYBIND11_|PY_|Py_|THO_)\w*|USE_CUDA)",
    re.MULTILINE,
)


def without_comments(source: str) -> str:
    return _COMMENT_OR_STRING.sub(lambda match: match[1] or " ", source)


def why_not_thin(code: str) -> str | None:
    asked = _ASKS_ABOUT_TORCH.search(code)
    return f"the source tests {asked[1]} with #if" if asked else None


def write_shims(folder: Path, torch_include: Path) -> None:
    for target, names in SHIMS.items():
        for name in names:
            _write(folder / name, "" if target == "nothing" else f'#include "judge_thin/as/{target}.h"\n')
    borrowed = BORROWED
    if not (torch_include / "torch/headeronly/util/Half.h").exists():
        older = (path for pattern in _BORROWED_BEFORE_THE_MOVE for path in torch_include.glob(pattern))
        borrowed = [
            *(name for name in BORROWED if name != "torch/headeronly"),
            *(str(path.relative_to(torch_include)) for path in older),
        ]
        for name in _MOVED:
            _write(folder / "torch/headeronly" / name, f'#include "{torch_include / "c10" / name}"\n')
    for name in borrowed:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(torch_include / name)
    (folder / "torch/version.h").symlink_to(torch_include / "torch/csrc/api/include/torch/version.h")


def write_for_source(folder: Path, code: str, declarations: Declarations) -> None:
    """Writes declarations and includes for only what `code` names. If one is missed, the stock build takes over."""
    words = set(re.findall(r"\w+", code))
    write_declarations(folder, declarations, words | (_FOR_EMPTY_CUDA if "EmptyTensor" in words else set()))
    standard = words if re.search(r"using\s+namespace\s+std\b", code) else set(re.findall(r"std\s*::\s*(\w+)", code))
    lines = [f"#include <{header}>" for header, names in _STANDARD.items() if standard & set(names.split())]
    lines += [line for pattern, line in _BY_PATTERN.items() if re.search(pattern, code)]
    _write(folder / "judge_thin/wanted.inc", "\n".join(lines) + "\n")


def write_declarations(folder: Path, declarations: Declarations, names: Iterable[str]) -> None:
    wanted = sorted(names)
    for kind, file in (("method", "methods"), ("function", "functions"), ("factory", "factories")):
        _write(folder / f"judge_thin/{file}.inc", "".join(declarations[kind].get(name, "") for name in wanted))
    hiding = (f"using ::judge_thin::variable::{name};\n" for name in wanted if name in declarations["factory"])
    _write(folder / "judge_thin/factory_names.inc", "".join(hiding))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
