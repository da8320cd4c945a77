"""Choosing and building for the emulator. What kernels mean there is in cases/kernels."""

import csv
from pathlib import Path

import pytest
from support import AFFINE, CASES, cli, write_entry

from judge.builder import emulated_service
from judge.builder.emulated_service import EmulatedBuildService
from judge.builder.toolchain import find_nvcc
from judge.common.errors import JudgeError
from judge.emulator import choice
from judge.emulator.choice import alignment_for, gpu_package, holds_cuda
from judge.emulator.compiler import preprocessor_flags
from judge.emulator.host_calls import first_call_across
from judge.emulator.limits import can_interpret_triton
from judge.emulator.tokens import Tokens
from judge.emulator.translate import translate
from judge.problems.sources import Sources

TYPO = "__global__ void k(float* x) { *x = oops; }"


def entry_of(main, **others):
    files = {"entry.py": main} | {name.replace("_", "."): text for name, text in others.items()}
    return Sources(".", "entry.py", {name: text.encode() for name, text in files.items()})


def tokens_of(source):
    return Tokens(f'# 1 "k.cu"\n{source}\n')


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (entry_of("source = f'{x} __global__ void k() {{}}'"), True),
        (entry_of("load_inline('a', '', cuda_sources=generated())"), True),
        (entry_of("load('a', [here / 'op.cu'])"), True),
        (entry_of("import helper", helper_py="S = '__global__ void k();'"), True),
        (entry_of("", kernels_h="__global__ void k();"), True),
        (entry_of('"""Has no __global__ function."""\n# nor a __device__ one'), False),
        (entry_of("load_inline('a', 'int f();', cuda_sources=None, with_cuda=False)"), False),
        (entry_of("y = x.cuda() if x.is_cuda else x"), False),
        (entry_of("def broken(:"), False),
        (entry_of("suffixes = ['.cu', 'old.cu']; torch.load('weights.pt')"), False),
        (entry_of("extension.load('a', glob('/opt/kernels/*.cu'))"), True),
    ],
)
def test_emulation_is_chosen_from_the_entrys_files(entry, expected):
    assert holds_cuda(entry) is expected


@pytest.mark.parametrize(
    ("entry", "package"),
    [
        (entry_of("def f():\n    import triton.language as tl"), "Triton"),
        (entry_of("try:\n    import triton\nfinally:\n    triton.jit"), "Triton"),
        (entry_of("try:\n    import triton\nexcept ImportError:\n    triton = None"), None),
        (entry_of("from numba import cuda\ncuda.jit"), "Numba's CUDA"),
        (entry_of("from numba import njit\nfrom torch import cuda\nimport cupyx\nnjit, cuda, cupyx"), None),
        (entry_of("import cuda\ncuda.f", cuda_py=""), None),
    ],
)
def test_packages_that_make_their_own_kernels(entry, package, monkeypatch):
    monkeypatch.setattr(choice, "can_interpret_triton", lambda: False)
    assert gpu_package(entry) == package


def test_triton_is_emulated_where_it_is_installed(monkeypatch):
    monkeypatch.setattr(choice, "can_interpret_triton", lambda: True)
    assert (holds_cuda(entry_of("import triton")), gpu_package(entry_of("import triton"))) == (True, None)
    assert gpu_package(entry_of("import triton, cupy")) == "CuPy"


def test_without_triton_the_verdict_says_how_to_get_it(session_after):
    with session_after("import sys; sys.modules['triton'] = None", "cpu") as session:
        result = session.evaluate(AFFINE, write_entry("entry.py", top="import triton"), record=False)
    assert result.verdict == "judge_error"
    assert "pip install triton" in result.message


@pytest.mark.skipif(not can_interpret_triton(), reason="needs Triton 3.6")
def test_a_triton_entry_that_launches_nothing_is_told_so(cpu):
    result = cpu.evaluate(AFFINE, write_entry("entry.py", top="import triton"), record=False)
    assert (result.verdict, result.device.kind) == ("accepted", "emulated")
    assert "Triton's interpreter" in result.notes[0]
    assert "None of its kernels ran" in result.notes[1]


@pytest.mark.parametrize(
    ("source", "alignment"),
    [
        ("reinterpret_cast<uintptr_t>(x) % 128", 512),
        ("struct alignas(WIDTH) Pack;", 512),
        ("assert not x.data_ptr() & 255", 512),
        ("__align__(16) float a[4]; k(x.data_ptr<float>(), i % 32); x.data_ptr() && y", 16),
    ],
)
def test_tensors_are_padded_only_for_an_entry_that_could_tell(source, alignment):
    assert alignment_for(entry_of(source)) == alignment


def test_only_flags_that_change_the_meaning_reach_the_compiler():
    given = "-O3 -DA=1 -D B --use_fast_math -isystem /x --include-path=/y -gencode=arch=compute_90 -std c++20 -c k.cu"
    assert list(preprocessor_flags(given.split())) == ["-DA=1", "-DB", "-isystem/x", "-I/y", "-std=c++20"]


@pytest.mark.parametrize(
    "source",
    [
        'const char* s = "k<<<1, 1>>>(); __shared__ int x;";',
        'const char* s = R"(asm("x"); k<<<1, 1>>>())";',
        "std::vector<std::vector<std::vector<int>>>(3);",
        "template <> Out& operator<<<int>(Out&, Box<int>);",
        "void f() { k<<<1, 1; }",
        "void f() { ( ] }",
    ],
)
def test_what_only_resembles_a_launch_is_left_as_it_is(source):
    assert translate(tokens_of(source)) == f'# 1 "k.cu"\n{source}\n'


def test_a_launch_over_several_lines_keeps_the_numbers_of_later_lines():
    lines = translate(tokens_of("void f() {\nspace::k<int,\n2>\n<<<1,\n2>>>\n(x,\ny);\nlast(); }")).splitlines()
    assert "<<<" not in "".join(lines)
    assert lines.index("last(); }") == 8


@pytest.mark.parametrize(
    ("source", "mistake"),
    [
        ("int h() { return 1; }\n__global__ void k() { h(); }", "device code calls h, which is a host function"),
        ("__device__ int d() { return 1; }\nint f() { return d(); }", "host code calls d, which is a device function"),
        ("\n__global__ void k(torch::Tensor x) {}", "device code uses a Tensor"),
        ("__host__ __device__ int b() { return 1; }\n__global__ void k() { b(); }", None),
        ("constexpr int c() { return 1; }\n__global__ void k() { c(); }", None),
        ("int h() { return 1; }\n__global__ void k(Box box) { box.h(); }", None),
        ("int h() { return 1; }\n__global__ void k() { auto h = [] {}; h(); }", None),
        ("int f(int) { return 1; }\n__device__ int f(float) { return 1; }\n__global__ void k() { f(1.f); }", None),
        ("__device__ int d() { return 1; }\nvoid f() { run([] __device__ () { d(); }); }", None),
    ],
)
def test_calls_between_host_and_device(source, mistake):
    assert first_call_across(tokens_of(source)) == (mistake and f"k.cu:2: error: nvcc would refuse this: {mistake}")


@pytest.mark.slow
def test_without_nvcc_a_failed_compile_is_no_verdict(builds, monkeypatch):
    monkeypatch.setattr(emulated_service, "find_nvcc", lambda: None)
    service = EmulatedBuildService(builds.service().workshop, None, why_stock=None)
    with pytest.raises(JudgeError, match=r"(?s)'oops' was not declared.*There is no nvcc here"):
        builds.extensions(service).load_inline("typo", "", TYPO, no_implicit_headers=True)


@pytest.mark.slow
@pytest.mark.skipif(find_nvcc() is None, reason="needs nvcc")
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (TYPO, 'identifier "oops" is undefined'),
        # Only nvcc knows that a member is for the host.
        ("struct S { int f() { return 1; } }; __global__ void k(int* x) { *x = S().f(); }", "__host__ function"),
    ],
    ids=["typo", "host member"],
)
def test_nvcc_confirms_a_compile_error(cpu, source, cause):
    building = f"load_inline('wrong', '', {source!r}, no_implicit_headers=True)"
    entry = write_entry("entry.py", top=f"from torch.utils.cpp_extension import load_inline\n{building}")
    result = cpu.evaluate(AFFINE, entry)
    assert (result.verdict, result.device.kind, result.message[:11]) == ("compile_error", "emulated", "entry.py:3:")
    assert cause in result.message


@pytest.mark.slow
def test_an_emulated_run_is_recorded_with_no_time_and_no_rank():
    done = cli("run", CASES / "kernels", CASES / "kernels/accepted/cooperates.py", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 0
    assert "CUDA emulated on" in done.stdout
    assert "speedup" not in done.stdout
    (row,) = csv.DictReader(Path("leaderboard/leaderboard.csv").read_text().splitlines())
    assert (row["entry"], row["verdict"], row["device_kind"]) == ("cooperates.py", "accepted", "emulated")
    assert {row[name] for name in row if name.endswith("_us") or name in ("rank", "speedup")} == {""}
    assert "cooperates.py" not in cli("board").stdout
    assert "cooperates.py" in cli("board", "--all").stdout
