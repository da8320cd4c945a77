"""A typo needs no stock build, and a gap in the thin headers is never taken for one."""

import pytest

from judge.builder.diagnostics import first_error
from judge.builder.plan import make_plan
from judge.builder.thin.own_errors import is_proven
from judge.builder.toolchain import find_nvcc
from judge.protocol.builds import ROOT, BuildSpec, Options

pytestmark = pytest.mark.slow
TYPOS = {
    "a semicolon": "int f(torch::Tensor x) {\n  int n = x.numel()\n  return n;\n}",
    "a name": "int f(torch::Tensor x) {\n  TORCH_CHECK(x.dim() == 1);\n  return lenght;\n}",
    "a member": "int f(torch::Tensor x) { return x.szie(0); }",
    "a header": "#include <no_such_library/gemm.h>",
    "a quote": 'const char* f() { return "open; }',
    "a name that torch uses for its parameters": (
        "int f(torch::Tensor x) {\n  TORCH_CHECK(x.dim() == 1);\n  return x.size(0) * kernel_size;\n}"
    ),
    "a name inside a dispatch": (
        'void f(at::Tensor x) { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] { scalar_t y = padding; }); }'
    ),
    "a function that is bound and not declared": (
        'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", torch::wrap_pybind_function(forward)); }'
    ),
    "a brace": "int f(int n) {\n  if (n) {\n    return 1;\n  return 0;\n}",
}
KERNEL_ERRORS = {
    "a fourth index": "__global__ void k(int* out) { out[blockIdx.w] = 1; }",
    "a member of a vector": "__global__ void k(float2* out) { out->z = 1; }",
    "a pointer as a tensor": "__global__ void k(const float* __restrict__ x, int* out) { *out = x.numel(); }",
    "a variable declared twice": "__global__ void k(int* out) { int groups = 1; int groups = 2; *out = groups; }",
    "too much shared memory": (
        "__global__ void k(int* out) { __shared__ int all[20000]; all[*out] = 1; __syncthreads(); *out = all[5]; }"
    ),
}
HOST_ERRORS = {
    "a second module": "PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {}",
    "a launch": "void k(int);\nvoid f() { k<<<1, 1>>>(0); }",
    "a function with the module's name": 'PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("typo", &typo); }',
}
# Torch's own headers compile each of these.
GAPS = {
    "a header": "#include <c10/util/Logging.h>",
    "a class": "int f() { at::Storage storage; return 0; }",
    "a member": "bool f(torch::Tensor x) { return x.is_inference(); }",
    "a name that a macro pastes": "auto f() { return at::kQUInt2x4; }",
    "a function of the C library": "int f() { return getpagesize(); }",
    "a function that lookup finds by its argument": (
        "namespace at { int rows_of(const Tensor& x) { return x.size(0); } } int f(at::Tensor x) { return rows_of(x); }"
    ),
    "a call that lookup resolves by its argument": "auto f(at::Tensor x) { return _shape_as_tensor(x); }",
    "such a call in a macro": "#define CALL(f, x) f(x)\nauto f(at::Tensor x) { return CALL(_shape_as_tensor, x); }",
    "a global variable": "auto f() { return environ; }",
    "a name from a namespace in use": "using namespace at;\nauto f() { return kMeta; }",
    "a name from a namespace that it opens": "namespace std { auto f() { return defer_lock; } }",
    "a member of a base class": "struct Mine : at::Tensor { bool f() { return bool(impl_); } };",
    "a name that only torch's macro declares": (
        'void f(at::Tensor x) { AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "f", [&] { return the_type; }); }'
    ),
    "a macro inside a statement": 'const char* f() { return "%" PRId64; }',
    "a macro that declares a name": 'int f() { RECORD_FUNCTION("f", {}); return guard.isActive(); }',
}


def thin_reply(builds, source, suffix):
    name = f"{ROOT}/source.{suffix}"
    spec = BuildSpec("typo", Options((name,)), {name: f"#include <torch/extension.h>\n{source}\n"}, suffix == "cu")
    plan = make_plan(spec, "9.0")
    return builds.service()._thin(type(plan)(plan.spec, plan.toolchain, trial=suffix == "cu"), builds.scratch)[0]


SUFFIXES = ["cpp", pytest.param("cu", marks=pytest.mark.skipif(not find_nvcc(), reason="needs nvcc"))]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("source", TYPOS.values(), ids=TYPOS)
def test_a_typo_is_proven(builds, source, suffix):
    assert is_proven(reply := thin_reply(builds, source, suffix)), first_error(reply.output)


@pytest.mark.skipif(not find_nvcc(), reason="needs nvcc")
@pytest.mark.parametrize("source", KERNEL_ERRORS.values(), ids=KERNEL_ERRORS)
def test_an_error_in_a_kernel_is_proven(builds, source):
    assert is_proven(reply := thin_reply(builds, source, "cu")), first_error(reply.output)


@pytest.mark.parametrize("source", HOST_ERRORS.values(), ids=HOST_ERRORS)
def test_an_error_in_the_host_code_is_proven(builds, source):
    assert is_proven(reply := thin_reply(builds, source, "cpp")), first_error(reply.output)


def test_a_proven_error_calls_a_tensor_by_torchs_name(builds):
    assert "'class at::Tensor'" in first_error(thin_reply(builds, TYPOS["a member"], "cpp").output).cause


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("source", GAPS.values(), ids=GAPS)
def test_a_gap_is_left_to_the_stock_build(builds, source, suffix):
    assert first_error((reply := thin_reply(builds, source, suffix)).output)
    assert not is_proven(reply)
