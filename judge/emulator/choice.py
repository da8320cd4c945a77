"""Decides from an entry's files, before any of it runs, whether it needs an emulated GPU."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import PurePath

from judge.workspace.includes import NATIVE_SUFFIXES
from judge.workspace.sources import Sources

_CUDA_SUFFIXES = (".cu", ".cuh")
_CUDA_TEXT = re.compile(r"\b__(global|device)__\b|#\s*include\s*<cu(da|blas|dnn)[\w.]*>|\.cuh?$")
_CUDA_OPTIONS = ("cuda_sources", "with_cuda")
_GPU_PACKAGES = {
    "triton": "Triton",
    "cupy": "CuPy",
    "pycuda": "PyCUDA",
    "numba.cuda": "Numba's CUDA",
    "cuda": "CUDA Python",
    "cutlass": "CUTLASS",
    "tilelang": "TileLang",
}


def holds_cuda(entry: Sources) -> bool:
    for name, content in entry.files.items():
        if name.endswith(_CUDA_SUFFIXES) or (PurePath(name).suffix in NATIVE_SUFFIXES and b"__global__" in content):
            return True
    nodes = list(_python_nodes(entry))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    return any(_is_cuda(node) for node in nodes if node not in docstrings)


def _is_cuda(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=str(text)):
            return bool(_CUDA_TEXT.search(text))
        case ast.keyword(value=ast.Constant(value=None | False | "") | ast.List(elts=[])):
            return False
    return isinstance(node, ast.keyword) and node.arg in _CUDA_OPTIONS


def gpu_package(entry: Sources) -> str | None:
    """A package that the entry imports, and that makes kernels in its own way."""
    for node in _python_nodes(entry):
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            owner = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for package, title in _GPU_PACKAGES.items():
                is_own = any(
                    name.startswith((f"{package}.py", f"{package}/")) for name in entry.files.keys() - {entry.main}
                )
                if not is_own and any(f"{owner}{alias.name}.".startswith(f"{package}.") for alias in node.names):
                    return title
    return None


def _python_nodes(entry: Sources) -> Iterator[ast.AST]:
    for name, content in entry.files.items():
        if name == entry.main or name.endswith(".py"):
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(content)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                continue  # The runner reports it, with its place.
            yield from ast.walk(tree)
