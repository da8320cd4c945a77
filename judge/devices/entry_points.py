"""Finds the functions through which Python enters the entry's native code, and intercepts their calls."""

import ctypes
import gc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.machinery import ExtensionFileLoader
from pathlib import Path
from types import BuiltinFunctionType, CellType, ModuleType
from typing import Any

from torch._library.custom_ops import OPDEFS
from torch._ops import OpOverload, OpOverloadPacket

Function = Callable[..., Any]
_HOLDERS = (ModuleType, ctypes._CFuncPtr, OpOverloadPacket, OpOverload)  # type: ignore[attr-defined]
_TORCHS_NAMESPACES = frozenset({"aten", "prim", "prims", "profiler", "mkl", "mkldnn", "onednn", "quantized"})


def is_torchs(operator: str) -> bool:
    return operator.partition("::")[0] in _TORCHS_NAMESPACES


def is_native_extension(operator: str) -> bool:
    """Says whether `namespace::name` is neither PyTorch's own operator nor a `custom_op`, whose body is Python."""
    return not is_torchs(operator) and operator not in OPDEFS


def entry_points(folder: Path, code: Sequence[range]) -> list[Function]:
    """Finds the functions of the extensions in `folder`, ctypes' functions that lie in `code`, and added operators."""
    everything = gc.get_objects()
    wanted = {kind for kind in set(map(type, everything)) if issubclass(kind, _HOLDERS)}
    return [each for item in everything if type(item) in wanted for each in _functions_of(item, folder, code)]


def _functions_of(item: Any, folder: Path, code: Sequence[range]) -> Iterator[Function]:
    if isinstance(item, ModuleType):
        members = vars(item)
        loader = members.get("__loader__")
        if isinstance(loader, ExtensionFileLoader) and Path(loader.path).resolve().is_relative_to(folder):
            yield from (member for member in members.values() if isinstance(member, BuiltinFunctionType))
    elif isinstance(item, OpOverloadPacket | OpOverload):
        if is_native_extension(item._qualified_op_name if isinstance(item, OpOverloadPacket) else item._schema.name):
            yield item._op
    elif any((ctypes.c_void_p.from_buffer(item).value or 0) in addresses for addresses in code):
        yield item


def intercept(functions: Sequence[Function], handler: Function) -> None:
    """Has each variable and attribute that holds one of these call `handler(function, *args, **kwargs)` instead.

    A reference from elsewhere, such as a tuple, still leads to the function itself.
    """
    wrappers = {id(function): partial(handler, function) for function in functions}
    for holder in gc.get_referrers(*functions):
        if isinstance(holder, CellType):
            holder.cell_contents = wrappers[id(holder.cell_contents)]
        elif isinstance(members := holder if isinstance(holder, dict) else getattr(holder, "__dict__", None), dict):
            members.update({name: wrappers[id(held)] for name, held in members.items() if id(held) in wrappers})
