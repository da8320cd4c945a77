"""A damaged file in the cache is made again, and never changes a verdict."""

import io
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from support import AFFINE, ROOT, write_entry

import judge
from judge.builder.cache import Shelf, cache_folder

DAMAGES = {
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "zeroed": lambda content: bytes(len(content)),
    "one bit": lambda content: content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
}
CPP = "torch::Tensor f(torch::Tensor x) { return 2 * x + 1; }"


def damage(path, kind="cut"):
    path.write_bytes(DAMAGES[kind](path.read_bytes()))


def entry_that_builds(cpp, cuda=None):
    top = (
        f"from torch.utils.cpp_extension import load_inline\nbuilt = load_inline('k', {cpp!r}, {cuda!r}, functions='f')"
    )
    return write_entry("entry.py", "return built.f(x)", top)


@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_file_is_not_found_until_it_is_installed_again(tmp_path, kind):
    shelf = Shelf(tmp_path)
    for _ in range(2):
        shelf.install("key", "library", io.BytesIO(b"library" * 99))
        found = shelf.find("key", "library")
        assert found.read_bytes() == b"library" * 99
        damage(found, kind)
        assert shelf.find("key", "library") is None


@pytest.mark.slow
def test_the_extension_the_runtime_and_the_emulator_are_built_again(cpu, monkeypatch, tmp_path):
    entry = entry_that_builds(CPP, "__global__ void unused() {}")
    assert cpu.evaluate(AFFINE, entry).accepted
    for name in ("runtime", "bytecode"):
        if (cache_folder() / name).exists():
            shutil.copytree(cache_folder() / name, tmp_path / "cache" / name)
    monkeypatch.setenv("JUDGE_CACHE", str(tmp_path / "cache"))
    with judge.Session("cpu") as session:

        def judged_after_damage(pattern):
            for path in Path("cache").glob(pattern):
                damage(path)
            stages = []
            result = session.evaluate(AFFINE, entry, progress=stages.append)
            assert (result.verdict, result.builds[0].kind) == ("accepted", "thin"), result.message
            return [stage.split(".")[0] for stage in stages if stage.startswith("Building") and "nvcc" not in stage]

        assert judged_after_damage("nothing") == ["Building k"]
        assert judged_after_damage("builds/*/library.so") == ["Building k"]
        assert judged_after_damage("runtime/*/library.so") == ["Building the emulator", "Building the runtime library"]
        assert judged_after_damage("nothing") == []

        def stop_at_the_slow_build(stage):
            if stage.startswith("Building the runtime library"):
                raise InterruptedError

        for path in Path("cache").glob("runtime/*/declarations.json"):
            damage(path)
        with pytest.raises(InterruptedError):
            session.evaluate(AFFINE, entry, progress=stop_at_the_slow_build)


@pytest.mark.parametrize("kind", DAMAGES)
def test_damaged_bytecode_is_compiled_again(tmp_path, kind):
    Path("module.py").write_text("print('a text of some length')")
    script = f"from judge.sandbox.bytecode import *; keep_bytecode_in({str(tmp_path / 'cache')!r}); import module"

    def printed():
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)

    assert printed() == "a text of some length\n"
    (file,) = Path("cache").rglob("module.*.pyc")
    size, inode = file.stat().st_size, file.stat().st_ino
    assert (printed(), file.stat().st_ino) == ("a text of some length\n", inode)
    damage(file, kind)
    assert (printed(), file.stat().st_size) == ("a text of some length\n", size)


def test_bytecode_is_cached_ahead_for_a_torch_without_any(monkeypatch):
    for name in ("triton", "mpmath", "sympy", "networkx", "torch"):
        Path("packages", name).mkdir(parents=True)
        Path("packages", name, "__init__.py").write_text("raise ImportError")
    Path("packages/torch/later.py").write_text("value = 1")
    Path("packages/torch/for_another_python.py").write_text("print 1")
    monkeypatch.setenv("PYTHONPATH", str(Path("packages").absolute()))
    script = (
        "import pathlib, time; from judge.sandbox import bytecode, launch; cache = pathlib.Path('cache').absolute()\n"
        "server = launch.ForkServer([], cache, confining=False)\n"
        "while not bytecode.is_complete(cache / 'bytecode'): time.sleep(0.05)\n"
        "server.close()"
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT)!r})\n{script}"], check=True, timeout=90
    )
    assert len(list(Path("cache").rglob("later.*.pyc"))) == 1


def test_a_disk_that_is_full_during_a_build_is_no_compile_error(cpu):
    entry = entry_that_builds(f"// {uuid.uuid4()}\n#error error writing to /tmp/k.s: No space left on device\n{CPP}")
    result = cpu.evaluate(AFFINE, entry)
    assert result.verdict == "judge_error"
    assert result.message == "the build could not write its files: No space left on device"
