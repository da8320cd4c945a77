"""Which build an entry gets, and the cache."""

import ctypes
import io
import os
import re
import shutil
import signal
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import AFFINE, start_cli, wait_until, write_entry

from judge.builder.cache import Shelf
from judge.builder.diagnostics import diagnose, would_recur
from judge.builder.plan import make_plan
from judge.builder.thin import split_nvcc
from judge.builder.thin.headers import why_not_thin, without_comments
from judge.builder.toolchain import find_nvcc
from judge.problems.sources import Sources
from judge.protocol.builds import BuildSpec, Options

LOAD = "from torch.utils.cpp_extension import load, load_inline\n"
needs_nvcc = pytest.mark.skipif(find_nvcc() is None, reason="needs nvcc")


def unique():
    return f"// {uuid.uuid4()}\n"


def inline_entry(source, options=""):
    top = f"{LOAD}def built(): return load_inline('same_name', {source!r}, functions=['f']{options})"
    return write_entry("entry.py", "return built().f(x)", top)


def kinds(result):
    return [(build.kind, build.cached) for build in result.builds]


def test_an_extension_is_built_once_and_never_mistaken_for_its_namesake(cpu):
    mark, stages = unique(), []
    right = inline_entry(mark + "torch::Tensor f(torch::Tensor x) { return 2 * x + 1; }")
    first, second = (cpu.evaluate(AFFINE, right, progress=stages.append) for _ in range(2))
    assert (first.verdict, kinds(first), kinds(second)) == ("accepted", [("thin", False)], [("thin", True)])
    assert stages.count("Building same_name") == 1
    wrong = inline_entry(mark + "torch::Tensor f(torch::Tensor x) { return 3 * x + 1; }")
    assert cpu.evaluate(AFFINE, wrong).verdict == "wrong_answer"


@pytest.mark.slow
def test_what_the_thin_headers_lack_goes_to_the_stock_build_and_its_time_is_not_the_entrys(cpu):
    stages = []
    entry = inline_entry("torch::Tensor f(torch::Tensor x) { return torch::nn::Identity()(2 * x + 1); }")
    result = cpu.evaluate(AFFINE, entry, progress=stages.append, time_limit=8)
    assert (result.verdict, result.builds[0].kind) == ("accepted", "stock")
    assert "the thin build failed: entry.py:3: 'torch::nn' has not been declared" in result.builds[0].reason
    assert result.builds[0].cached or any(result.builds[0].reason in stage for stage in stages)
    forced = cpu.evaluate(AFFINE, entry, stock_build=True)
    assert (kinds(forced), forced.builds[0].reason) == ([("stock", True)], "it was asked for")


@pytest.mark.slow
def test_two_stock_extensions_of_one_name_stay_apart_in_one_process(builds):
    source = '#include <pybind11/pybind11.h>\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.attr("number") = {}; }}'
    extensions = builds.extensions(builds.service(stock=True))
    modules = [extensions.load_inline("replica", source.format(number), no_implicit_headers=True) for number in (1, 2)]
    assert [(module.__name__, module.number) for module in modules] == [("replica", 1), ("replica", 2)]


@pytest.mark.slow
def test_load_with_files_beside_the_entry_follows_their_changes(cpu):
    folder = Path("我的 作品")
    top = f"{LOAD}import os\nhere = os.path.dirname(__file__)\n"
    top += "ext = load('beside', [os.path.join(here, 'src', 'op.cpp')], extra_include_paths=[f'{here}/include'])"
    entry = write_entry(folder / "entry.py", "return ext.f(x)", top)
    for name in ("src", "include"):
        (folder / name).mkdir()
    source = """#include <torch/extension.h>\r\n#include "scale.h"  // 乗\r
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", [](torch::Tensor x) { return SCALE * x + 1; }); }"""
    (folder / "src/op.cpp").write_bytes(source.encode("utf-16"))
    for scale, verdict in ((2, "accepted"), (3, "wrong_answer")):
        # In GBK this comment ends in a backslash, which would swallow the next line.
        (folder / "include/scale.h").write_bytes(f"// 乗\n#define SCALE {scale}\n".encode("gbk"))
        result = cpu.evaluate(AFFINE, entry)
        assert (result.verdict, result.builds[0].kind) == (verdict, "thin")


@pytest.mark.slow
@pytest.mark.parametrize("inline", [True, False], ids=["load_inline", "load"])
def test_the_build_directory_receives_the_loaded_library_under_torchs_names(builds, tmp_path, inline):
    extensions = builds.extensions(builds.service())

    def built(step, **options):
        source = f'static int calls;\nextern "C" int count() {{ return calls += {step}; }}\n'
        if "is_python_module" not in options:
            source += (
                '#include <torch/extension.h>\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("count", count); }'
            )
        if inline:
            return extensions.load_inline("kept", source, build_directory=str(tmp_path), **options)
        (builds.scratch / "kept.cpp").write_text(source)
        return extensions.load("kept", [builds.scratch / "kept.cpp"], build_directory=str(tmp_path), **options)

    Path("kept.so").write_text("from an earlier build")
    module = built(1)
    assert module.__file__ == str(tmp_path / "kept.so")
    assert (module.count(), ctypes.CDLL(module.__file__).count(), module.count()) == (1, 2, 3)
    assert [built(10, is_python_module=False) for _ in range(2)] == [str(tmp_path / "kept_v1.so")] * 2
    assert [ctypes.CDLL(tmp_path / name).count() for name in ("kept_v1.so", "kept.so")] == [10, 4]


@pytest.mark.parametrize(
    ("device", "kind"), [("cpu", "cpu"), ("cpu", "emulated"), pytest.param("cuda", "cuda", marks=pytest.mark.gpu)]
)
def test_a_library_that_ctypes_opens_in_the_build_directory_is_the_entrys_own_code(sessions, device, kind):
    start = 'extern "C" void f(const float* x, float* y, int n)'
    if kind == "cpu":
        sources = [f"{start} {{ for (int i = 0; i < n; ++i) y[i] = 2 * x[i] + 1; }}", None]
    else:
        kernel = "__global__ void k(const float* x, float* y, int n) {\n"
        kernel += "int i = blockIdx.x * 256 + threadIdx.x; if (i < n) y[i] = 2 * x[i] + 1; }\n"
        sources = ["", f"#include <cuda_runtime.h>\n{kernel}{start} {{ k<<<n / 256 + 1, 256>>>(x, y, n); }}"]
    top = f"{LOAD}from ctypes import CDLL, c_void_p\n"
    top += (
        f"load_inline('plain', *{sources!r}, build_directory='out', is_python_module=False, no_implicit_headers=True)\n"
    )
    top += "library = CDLL('out/plain.so')"
    forward = "x = x.contiguous()\ny = torch.empty_like(x)\n"
    forward += "library.f(c_void_p(x.data_ptr()), c_void_p(y.data_ptr()), x.numel())\nreturn y"
    problem = shutil.copy(AFFINE / "reference.py", "ranks_own_code.py")
    result = sessions[device].evaluate(problem, write_entry("entry.py", forward, top))
    assert (result.verdict, result.device.kind) == ("accepted", kind), result.message
    assert not any("no kernel of its own" in note or "None of its kernels" in note for note in result.notes)


@pytest.mark.slow
def test_a_build_directory_that_cannot_be_written_does_no_harm(cpu):
    entry = inline_entry("torch::Tensor f(torch::Tensor x) { return 2 * x + 1; }", ", build_directory='/proc/none'")
    assert cpu.evaluate(AFFINE, entry).accepted


def test_the_key_follows_flags_and_headers_outside_the_entry(tmp_path):
    def key(*flags):
        options = Options(("/@root/a.cpp",), cflags=(f"-I{tmp_path}", *flags))
        return make_plan(BuildSpec("a", options, {"/@root/a.cpp": "#include <outer.h>"}), None).key()

    Path("outer.h").write_text('#include "inner.h"')
    Path("inner.h").write_text("1")
    before = key()
    assert key() == before != key("-O3")
    Path("inner.h").write_text("2")
    assert key() != before


def test_parallel_builds_of_one_source_compile_once(builds):
    source, services = unique() + "int f() { return 7; }", [builds.service() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        modules = list(pool.map(lambda s: builds.extensions(s).load_inline("shared", source, functions="f"), services))
    assert [module.f() for module in modules] == [7, 7, 7]
    assert sorted(service.made[0].cached for service in services) == [False, True, True]


@pytest.mark.slow
def test_a_build_killed_halfway_does_no_harm(cpu):
    assert cpu.evaluate(AFFINE, inline_entry("torch::Tensor f(torch::Tensor x) { return 2 * x + 1; }")).accepted
    entry = inline_entry(unique() + "torch::Tensor f(torch::Tensor x) { return 2 * x + 1; }")
    Path("scratch").mkdir()
    killed = start_cli("run", AFFINE, entry, "--device", "cpu", TMPDIR=os.path.abspath("scratch"))
    wait_until(lambda: any(os.path.exists(f"scratch/{name}/output/build.ninja") for name in os.listdir("scratch")))
    os.killpg(killed.pid, signal.SIGKILL)
    killed.communicate()
    assert cpu.evaluate(AFFINE, entry).accepted
    wait_until(lambda: not os.listdir("scratch"))


def test_the_least_recently_used_builds_are_evicted(tmp_path):
    shelf = Shelf(tmp_path / "shelf", max_bytes=350_000)
    for key in "abcd":
        with shelf.claim(key):
            shelf.install(key, "library", io.BytesIO(bytes(100_000)))
        time.sleep(0.02)  # File times have a coarse tick.
        shelf.find("a", "library")
    assert [key for key in "abcd" if shelf.find(key, "library")] == ["a", "c", "d"]


@pytest.mark.parametrize(
    ("source", "asked"),
    [
        ("#ifdef AT_DISPATCH_V2\n", "AT_DISPATCH_V2"),
        ("#if 1 && \\\n  __has_include(<ATen/Context.h>)\n", "__has_include"),
        ("  # elif defined(PYBIND11_VERSION_MAJOR)\n", "PYBIND11_VERSION_MAJOR"),
        ("#ifndef CUDA_CHECK // not TORCH_CHECK\n#define CUDA_CHECK TORCH_CHECK\n", None),
        ("#if __has_include(HEADER)\n", "__has_include"),
        ("#if defined(__has_include) && __has_include( <cuda/std/tuple>)\n", None),
        ("#if TORCH_VERSION_MAJOR > 1\n", None),
    ],
)
def test_a_source_that_could_tell_the_builds_apart_is_not_built_thin(source, asked):
    assert why_not_thin(without_comments(source)) == (asked and f"the source tests {asked} with #if")


@pytest.mark.parametrize(
    ("output", "text", "own"),
    [
        (
            '/@root/k.cu(1): warning #177-D: unused\n/@root/k.cu(2): error: "y" is undefined',
            'e.py:3: "y" is undefined',
            True,
        ),
        ("/@root/k.cu:2:9:   required from here\n/usr/x.h:9:1: error: no match", "e.py:3: no match", True),
        ("/usr/x.h(9): error: no match\n  instantiation of f at line 2 of /@root/k.cu", "e.py:3: no match", True),
        ("/usr/x.h:9:1: fatal error: Python.h: No such file", "/usr/x.h:9: Python.h: No such file", False),
        (
            "[1/2] nvcc -Werror: x\nnvcc fatal   : Unknown option '-x'\nninja: build stopped",
            "nvcc fatal   : Unknown",
            False,
        ),
    ],
)
def test_the_first_real_error_is_found(output, text, own):
    spec = BuildSpec("k", Options(("/@root/k.cu",)), {"/@root/k.cu": "int x;\nint f() { return y; }"})
    found = diagnose(output, spec, Sources(".", "e.py", {"e.py": b'CUDA = f"""\nint x;\nint f() {{ return y; }}"""'}))
    assert (found.text[: len(text)], found.in_own_source) == (text, own)


@pytest.mark.parametrize(
    ("output", "recurs"),
    [
        ("/usr/x.h:4:2: error: #error C++17 or later is required", True),
        ("ptxas error   : Entry function 'k' uses too much parameter space", True),
        ("/usr/bin/ld: cuda.o: multiple definition of `PyInit_k'", True),
        ("c++: fatal error: Killed signal terminated program cc1plus", False),
        ("/@root/k.cu(7): catastrophic error: out of memory", False),
        ("error: the build took more than 900 s", False),
    ],
)
def test_only_a_failure_by_chance_is_worth_another_try(output, recurs):
    assert would_recur(output) is recurs


@pytest.mark.slow
def test_a_run_does_not_repeat_a_build_that_failed_outside_its_source(builds):
    started = []
    options = Options(("/@root/k.cpp",), link_flags=("-lno_such_library",))
    plan = make_plan(BuildSpec("k", options, {"/@root/k.cpp": "int x;"}), None)
    workshop = builds.service(progress=started.append).workshop
    replies = [workshop.build(plan, builds.scratch, "Building")[0] for _ in range(2)]
    assert ["no_such_library" in reply.output for reply in replies] == [True, True]
    assert started == ["Building"]


@needs_nvcc
def test_the_real_nvcc_is_found_behind_a_wrapper(monkeypatch, tmp_path):
    real = find_nvcc()
    Path("nvcc").write_text(f'#!/bin/sh\nexec {real.path} "$@"\n')
    Path("nvcc").chmod(0o755)
    for name in ("CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert find_nvcc.__wrapped__() == real


@needs_nvcc
@pytest.mark.parametrize(("asked", "target"), [("7.0;8.0", "9.0"), ("", "9.0"), ("8.0 9.0a+PTX", "9.0a")])
def test_builds_target_the_device_in_hand(asked, target):
    spec = BuildSpec("k", Options(("/@root/k.cu",)), {"/@root/k.cu": ""}, with_cuda=True, architectures=asked)
    assert make_plan(spec, "9.0").spec.architectures == target


@pytest.mark.slow
@needs_nvcc
@pytest.mark.parametrize(
    "source", ["namespace { __global__ void k() {} } void f() { k<<<1, 1>>>(); }", "static __global__ void k() {}"]
)
def test_split_nvcc_names_a_kernel_alike_on_host_and_device(source, capfd):
    Path("k.cu").write_text(source)
    command = [find_nvcc().path, "-arch=sm_90", "-Xfatbin=-compress=false", "-c", "k.cu", "-o", "k.o"]
    assert split_nvcc.main(command) == 0
    module_names = set(re.findall(rb"_GLOBAL__N__\w+?1kEv", Path("k.o").read_bytes()))
    assert len(module_names) == source.count("namespace")
    Path("k.cu").write_text(source + "\nint broken = ;")
    assert split_nvcc.main(command) == 1
    assert "k.cu(2): error" in capfd.readouterr().err


@pytest.mark.parametrize(("knows_the_option", "runs"), [(True, 1), (False, 2)])
def test_ptxas_gets_threads_unless_it_refuses_them(knows_the_option, runs):
    refusing = "" if knows_the_option else '[ "$#" = 1 ]'
    Path("ptxas").write_text(f'echo "$@" >> calls\n{refusing}')
    assert subprocess.run(split_nvcc._with_threads("sh ptxas k.ptx"), shell=True).returncode == 0
    calls = Path("calls").read_text().splitlines()
    assert len(calls) == runs
    assert re.fullmatch(r"k.ptx --split-compile=[1-9]\d*", calls[0])
