"""Decides from an entry's files, before any of it runs, whether it needs an emulated GPU."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePath

from judge.emulator.limits import TRITON, can_interpret_triton
from judge.problems.includes import NATIVE_SUFFIXES
from judge.problems.sources import Sources, python_nodes
from judge.protocol.values import ALIGNMENT

_CUDA_SUFFIXES = (".cu", ".cuh")
_CUDA_TEXT = re.compile(r"\b__(global|device)__\b|#\s*include\s*<cu(da|blas|dnn)[\w.]*>")
_DEPENDS_ON_ALIGNMENT = re.compile(
    rb"intptr_t|_32a\b|data_ptr(<\w+>)?\(\)\)* *[%&][^&]|(alignas|__align__|aligned) *\( *(?!(2|4|8|16) *\))"
)
_WIDEST_VECTOR = 16
_CUDA_OPTIONS = ("cuda_sources", "with_cuda")
_GPU_PACKAGES = {
    "triton": TRITON,
    "cupy": "CuPy",
    "pycuda": "PyCUDA",
    "numba.cuda": "Numba's CUDA",
    "cuda": "CUDA Python",
    "cutlass": "CUTLASS",
    "helion": "Helion",
    "tilelang": "TileLang",
}


def holds_cuda(entry: Sources) -> bool:
    """Says whether the entry holds kernels for the emulated GPU, in CUDA or in Triton."""
    return holds_cuda_source(entry) or uses_triton(entry)


def uses_triton(entry: Sources) -> bool:
    return TRITON in _gpu_packages(entry)


def holds_cuda_source(entry: Sources) -> bool:
    if entry.code().language == "cuda":
        return True
    for name, content in entry.files.items():
        if name.endswith(_CUDA_SUFFIXES) or (PurePath(name).suffix in NATIVE_SUFFIXES and b"__global__" in content):
            return True
    nodes = list(_entry_nodes(entry))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    code = [node for node in nodes if node not in docstrings]
    # A source for `load` need not be among the entry's files. Without `load`, a name such as "old.cu" is only text.
    return any(map(_is_cuda, code)) or (any(map(_names_cuda_file, code)) and any(map(_names_load, code)))


def _names_cuda_file(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(_CUDA_SUFFIXES)


def _names_load(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr="load", value=ast.Name(id="torch" | "np" | "numpy" | "json" | "pickle")):
            return False
        case ast.Name(id="load") | ast.Attribute(attr="load") | ast.alias(name="load", asname=str()):
            return True
    return False


def _is_cuda(node: ast.AST) -> bool:
    match node:
        case ast.Constant(value=str(text)):
            return bool(_CUDA_TEXT.search(text))
        case ast.keyword(value=ast.Constant(value=None | False | "") | ast.List(elts=[])):
            return False
    return isinstance(node, ast.keyword) and node.arg in _CUDA_OPTIONS


def alignment_for(entry: Sources) -> int:
    """Picks the least alignment that the entry cannot tell from a GPU's, since padding hides reads past a tensor."""
    return (
        ALIGNMENT if any(_DEPENDS_ON_ALIGNMENT.search(content) for content in entry.files.values()) else _WIDEST_VECTOR
    )


def gpu_package(entry: Sources) -> str | None:
    """Names a GPU package that the entry uses and that cannot be emulated here, such as CuPy."""
    return next((title for title in _gpu_packages(entry) if title != TRITON or not can_interpret_triton()), None)


def _gpu_packages(entry: Sources) -> Iterator[str]:
    """Yields the GPU packages that the entry uses. An unused import inside `try` does not count."""
    nodes = list(_entry_nodes(entry))
    used = {"*", *(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))}
    tried = {statement for node in nodes if isinstance(node, ast.Try) for statement in node.body}
    own = {PurePath(name).parts[0].removesuffix(".py") for name in entry.files.keys() - {entry.main}}
    for node in nodes:
        for module, name in _imports(node):
            if (name in used or node not in tried) and module.partition(".")[0] not in own:
                for package, title in _GPU_PACKAGES.items():
                    if f"{module}.".startswith(f"{package}."):
                        yield title


def _imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Yields what an import statement imports, and the name that it binds."""
    if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
        owner = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from ((owner + alias.name, alias.asname or alias.name.partition(".")[0]) for alias in node.names)


def _entry_nodes(entry: Sources) -> Iterator[ast.AST]:
    for name in entry.files:
        yield from python_nodes(entry.python(name))
