"""Replacements for torch's `load_inline` and `load`, which have the builder do the work."""

import ctypes
import importlib.util
import inspect
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.utils import cpp_extension

from judge.common.errors import JudgeError
from judge.problems.decoding import decode_text
from judge.problems.includes import included_files
from judge.protocol.builds import ROOT, BuildFailed, BuildReply, BuildSpec, Options
from judge.runner.failures import SourceError

_CUDA_PRELUDE = ("#include <torch/types.h>", "#include <cuda.h>", "#include <cuda_runtime.h>")


class BuildError(SourceError, RuntimeError):
    """A RuntimeError, because that is what entries catch from torch's own functions."""


class Extensions:
    def __init__(
        self, build: Callable[[BuildSpec], BuildReply], scratch: Path, on_missing_symbol: Callable[[str], None]
    ) -> None:
        self._build = build
        self._on_missing_symbol = on_missing_symbol
        self._scratch = scratch
        self._loaded: dict[str, ModuleType | str] = {}
        self._libraries: dict[str, str] = {}
        self._versions: dict[str, tuple[object, int]] = {}
        self._fresh = True
        self.specs: dict[str, BuildSpec] = {}
        """What each library was built from, by its path."""
        self.load_inline = self._stand_in(cpp_extension.load_inline, self._inline_sources)
        self.load = self._stand_in(cpp_extension.load, self._file_sources)

    def install(self) -> None:
        cpp_extension.load_inline, cpp_extension.load = self.load_inline, self.load

    @property
    def has_loaded_any(self) -> bool:
        return bool(self._loaded)

    def loaded_any_since_asked(self) -> bool:
        fresh, self._fresh = self._fresh, False
        return fresh

    def _stand_in(
        self, original: Callable[..., object], make_sources: Callable[[dict[str, Any]], dict[Path, str]]
    ) -> Callable[..., object]:
        signature = inspect.signature(original)
        is_inline = "cpp_sources" in signature.parameters

        def load(*args: object, **kwargs: object) -> object:
            # Torch 2.6 lacks this option, and a verdict should not depend on that.
            without_headers = is_inline and kwargs.pop("no_implicit_headers", False)
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            given = bound.arguments
            if without_headers:
                given["no_implicit_headers"] = True
            if given.get("is_standalone") or given.get("sycl_sources") or given.get("with_sycl"):
                raise JudgeError("the judge builds neither standalone programs nor SYCL")
            spec = self._spec(given, make_sources(given))
            if (key := repr((spec, given["is_python_module"]))) not in self._loaded:
                self._libraries[key], self._loaded[key] = self._build_and_import(spec, given["is_python_module"])
            loaded, folder = self._loaded[key], given["build_directory"]
            name = self._file_name(spec.name, (key, folder))
            # In the sandbox a folder such as /tmp cannot be written, and most entries never look into theirs.
            with suppress(OSError):
                if folder:
                    _link(path := os.path.join(folder, name), self._libraries[key])
                    if isinstance(loaded, str):
                        return path
                    loaded.__file__ = os.path.abspath(path)
            return loaded

        return load

    def _file_name(self, name: str, arguments: object) -> str:
        """Names the library as torch does: each build of a name that differs from the last gets a new version."""
        last, version = self._versions.get(name, (arguments, 0))
        if arguments != last:
            version += 1
        self._versions[name] = (arguments, version)
        return f"{name}_v{version}.so" if version else f"{name}.so"

    def _inline_sources(self, given: dict[str, Any]) -> dict[Path, str]:
        implicit = not given.get("no_implicit_headers")
        cpp, cuda = _listed(given["cpp_sources"]), _listed(given["cuda_sources"] or [])
        cpp = (["#include <torch/extension.h>"] if implicit else []) + cpp + _bindings(given)
        sources = {self._scratch / "inline/main.cpp": "\n".join(cpp)}
        if cuda:
            sources[self._scratch / "inline/cuda.cu"] = "\n".join([*_CUDA_PRELUDE * implicit, *cuda])
        return sources

    def _file_sources(self, given: dict[str, Any]) -> dict[Path, str]:
        paths = [Path(os.path.abspath(path)) for path in _listed(given["sources"])]
        return {path: decode_text(path.read_bytes()) for path in paths}

    def _spec(self, given: dict[str, Any], sources: dict[Path, str]) -> BuildSpec:
        scratch = self._scratch
        folders = [os.path.abspath(path) for path in _listed(given["extra_include_paths"] or [])]
        # Sources from elsewhere are brought in, and find their headers where they came from.
        folders += [str(path.parent) for path in sources if not path.is_relative_to(scratch)]
        files = {
            path if path.is_relative_to(scratch) else scratch / "outside" / path.name: text
            for path, text in sources.items()
        }
        flags = (_flags(given[name]) for name in ("extra_cflags", "extra_cuda_cflags", "extra_ldflags"))
        options = Options(tuple(map(str, files)), tuple(folders), *flags)
        search = [folder for folder in options.search_folders() if folder.is_relative_to(scratch)]
        forced = "".join(
            f'#include "{name}"\n' for name in re.findall(r"-include[\s=]+(\S+)", " ".join(options.flags()))
        )
        # Torch compiles inline sources in the build directory, so they see the headers put there.
        for path, text in list(files.items()):
            inline = path.parent == scratch / "inline" and given["build_directory"]
            beside = Path(os.path.abspath(given["build_directory"])) if inline else path.parent
            for header, content in included_files(forced + text, beside, search).items():
                if inline and header.is_relative_to(beside):
                    files[path.parent / header.relative_to(beside)] = content
                if header.is_relative_to(scratch):
                    files.setdefault(header, content)
        with_cuda = given["with_cuda"]
        try:
            return BuildSpec(
                given["name"],
                options.moved(str(scratch), ROOT),
                {
                    str(path).replace(str(scratch), ROOT): text.replace(str(scratch), ROOT)
                    for path, text in files.items()
                },
                any(path.suffix in (".cu", ".cuh") for path in sources) if with_cuda is None else bool(with_cuda),
                os.environ.get("TORCH_CUDA_ARCH_LIST", ""),
            )
        except ValueError as error:
            raise BuildError(str(error)) from None

    def _build_and_import(self, spec: BuildSpec, as_module: bool) -> tuple[str, ModuleType | str]:
        """Gives the library's path, and what `load` returns for it."""
        reply = self._build(spec)
        if isinstance(reply, BuildFailed):
            raise BuildError(reply.output)
        self._fresh = True
        self.specs[reply.path] = spec
        try:
            if reply.needs:
                ctypes.CDLL(reply.needs)
        except OSError as error:
            raise JudgeError(f"the runtime library cannot be loaded: {error}") from None
        try:
            if not as_module:
                torch.ops.load_library(reply.path)
                return reply.path, reply.path
            # pybind11 keeps modules by their full name, and would hand back an earlier one of the same.
            found = importlib.util.spec_from_file_location(f"{Path(reply.path).stem}.{spec.name}", reply.path)
            assert found is not None and found.loader is not None
            module = importlib.util.module_from_spec(found)
            found.loader.exec_module(module)
            module.__name__ = spec.name
        except (ImportError, OSError) as error:
            cause = str(error.__cause__ or error).replace(f"{reply.path}: ", "")
            raise BuildError(self._link_failure(spec.name, cause)) from None
        return reply.path, module

    def _link_failure(self, name: str, cause: str) -> str:
        if symbol := re.search(r"undefined symbol: (\w+)", cause):
            readable = torch._C._demangle(symbol[1])
            self._on_missing_symbol(readable)
            return (
                f"extension {name}: {readable} is declared but never defined. Do its declaration and definition agree?"
            )
        if "PyInit_" in cause:
            advice = "pass functions=[...], or write PYBIND11_MODULE(TORCH_EXTENSION_NAME, m)"
            return f"extension {name} binds nothing: {advice}"
        return f"extension {name} cannot be loaded: {cause}"


def _link(path: str, library: str) -> None:
    """Puts the library at `path`. A copy would be loaded a second time, with globals and kernels of its own."""
    # The entry's private copy lacks a folder that was empty.
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).unlink(missing_ok=True)
    Path(path).symlink_to(library)


def _listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _flags(given: Iterable[str] | None) -> tuple[str, ...]:
    return tuple(filter(None, (flag.strip() for flag in given or ())))


def _bindings(given: dict[str, Any]) -> list[str]:
    functions = given["functions"]
    if functions is None:
        return []
    documented = functions if isinstance(functions, dict) else {name: name for name in _listed(functions)}
    wrapped = "torch::wrap_pybind_function({})" if given["with_pytorch_error_handling"] else "{}"
    lines = [f'm.def("{name}", {wrapped.format(name)}, "{text}");' for name, text in documented.items()]
    return ["PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {", *lines, "}"]
