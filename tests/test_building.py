"""Which build an entry gets, and the cache."""

import io
import os
import re
import signal
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import AFFINE, start_cli, wait_until, write_entry

from judge.builder.cache import Shelf
from judge.builder.diagnostics import diagnose
from judge.builder.plan import make_plan
from judge.builder.thin import split_nvcc
from judge.builder.thin.headers import why_not_thin, without_comments
from judge.builder.toolchain import find_nvcc
from judge.protocol.builds import BuildSpec, Options
from judge.workspace.sources import Sources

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


def test_what_the_thin_headers_lack_goes_to_the_stock_build_and_its_time_is_not_the_entrys(cpu):
    stages = []
    entry = inline_entry("torch::Tensor f(torch::Tensor x) { return torch::nn::Identity()(2 * x + 1); }")
    result = cpu.evaluate(AFFINE, entry, progress=stages.append, time_limit=8)
    assert (result.verdict, result.builds[0].kind) == ("accepted", "stock")
    assert "the thin build failed: entry.py:3: 'torch::nn' has not been declared" in result.builds[0].reason
    assert result.builds[0].cached or any(result.builds[0].reason in stage for stage in stages)
    forced = cpu.evaluate(AFFINE, entry, stock_build=True)
    assert (kinds(forced), forced.builds[0].reason) == ([("stock", True)], "it was asked for")


def test_two_stock_extensions_of_one_name_stay_apart_in_one_process(builds):
    source = '#include <pybind11/pybind11.h>\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.attr("number") = {}; }}'
    extensions = builds.extensions(builds.service(stock=True))
    modules = [extensions.load_inline("twin", source.format(number), no_implicit_headers=True) for number in (1, 2)]
    assert [(module.__name__, module.number) for module in modules] == [("twin", 1), ("twin", 2)]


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
