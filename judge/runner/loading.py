"""Imports a reference or an entry from a private copy of its files, and builds its model."""

import copy
import inspect
import os
import random
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import nn

from judge.common.text import suggestion
from judge.problems.problem import Cast
from judge.problems.sources import REFERENCE_MODULE_ENDINGS, Sources
from judge.runner import gpu_mode
from judge.runner.failures import SourceError
from judge.runner.large_draws import LargeDraws
from judge.runner.native_entry import NativeEntry
from judge.runner.views import converted

_DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def moved(values: Any, device: torch.device, precision: Cast | None) -> Any:
    """Moves tensors to the device. Only floating-point ones are cast, since an index would not survive that."""

    def move(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.to(device, _DTYPES[precision]) if precision and tensor.is_floating_point() else tensor.to(device)

    return converted(values, move)


def seed_everything(seed: int) -> None:
    # Not torch.manual_seed, which takes longer than many a draw.
    for generator in (torch.default_generator, *torch.cuda.default_generators):
        generator.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


class Program:
    """One fresh import of a reference or an entry."""

    def __init__(self, sources: Sources, folder: Path, seed: int, reference: "Program | None" = None) -> None:
        self._sources = sources
        self._seed = seed
        self._reference = reference or self
        self._native: NativeEntry | None = None
        self.module = ModuleType("judged_entry" if reference else "judged_reference")
        if reference:
            # Entries may use the reference's globals without importing them, and import it by several names.
            shared = vars(reference.module).items()
            vars(self.module).update((name, item) for name, item in shared if name[:2] != "__" and name != "ModelNew")
            sys.meta_path.append(_ReferenceFinder(reference.module, Path(reference._sources.main).stem))
        self._import(folder)
        if sources.format == "gpu_mode":
            vars(self.module).update(gpu_mode.problem_names(self.function))

    @property
    def _enters_a_task(self) -> bool:
        return self._reference is not self and self._reference._sources.format == "gpu_mode"

    def _import(self, folder: Path) -> None:
        sources = self._sources
        # The referee may have made an entry's copy already, and then counts each file that is opened as used.
        if self._reference is self or not (folder / sources.main).exists():
            sources.write(folder)
        os.chdir(folder)
        for name, module in list(sys.modules.items()):
            # Another program's helper must not pass for this one's, nor keep its state for it.
            file = str(getattr(module, "__dict__", {}).get("__file__"))
            if file.startswith(f"{folder.parent}/") and module is not self._reference.module:
                del sys.modules[name]
        sys.meta_path[:] = [finder for finder in sys.meta_path if getattr(finder, "folder", None) != folder]
        # As at GPU MODE, an entry gets the task's `utils`, whatever file of that name lies beside it.
        hidden = [sources.main, *(self._reference._sources.files if self._enters_a_task else ())]
        sys.meta_path.insert(0, _NeighbourFinder(folder, {Path(name).stem for name in hidden}))
        self.module.__file__ = str(folder / sources.main)
        sys.modules[self.module.__name__] = self.module
        sys.argv[:] = [self.module.__file__]
        if b"\0" in sources.files[sources.main]:
            raise SourceError(f"{sources.path} is not a Python source file, nor C++ or CUDA: it holds binary data")
        code = sources.code()
        if code.error:
            raise SourceError(f"{sources.path}: {code.error}")
        if code.language != "python" and self._reference is not self:
            self._native = NativeEntry(sources, folder)
            return
        if code.block:
            # Triton and TorchScript read a function's source from its file.
            (folder / sources.main).write_text(code.text, encoding="utf-8")
        compiled = compile(code.text, self.module.__file__, "exec", dont_inherit=True)
        seed_everything(self._seed)
        exec(compiled, vars(self.module))

    def function(self, name: str) -> Callable[..., Any]:
        found: Callable[..., Any] | None = getattr(self.module, name, None)
        if not callable(found):
            own = [key for key, item in vars(self.module).items() if _defined_in(item, self.module)]
            hint = suggestion(name, own).replace("Did you mean", "Is it meant to be")
            raise SourceError(f"{self._sources.path} defines no {name}.{hint}")
        return found

    def generator(self, name: str, workload: Mapping[str, Any]) -> Callable[[], Any]:
        """Gives one of the problem's generators, with those of the workload's keys that it takes."""
        function = self.function(name)
        return partial(function, **copy.deepcopy({key: workload[key] for key in keys_taken(function, workload)}))

    def build_model(
        self,
        device: torch.device,
        precision: Cast | None,
        workload: Mapping[str, Any],
        large_draws: LargeDraws | None = None,
    ) -> nn.Module:
        if self._native:
            return self._native.install(self._reference.build_model(device, precision, workload, large_draws))
        name = "Model" if self._reference is self else "ModelNew"
        if self._enters_a_task and not hasattr(self.module, name):
            return gpu_mode.model_of(self.function("custom_kernel"))()
        constructor = self.function(name)
        seed_everything(self._seed)
        arguments = self._reference.generator("get_init_inputs", workload)()
        if arguments is not None and not isinstance(arguments, list | tuple):
            raise SourceError(f"get_init_inputs() must return a list, not {type(arguments).__name__}")
        arguments = moved(arguments or [], device, precision)
        seed_everything(self._seed + 1)
        model = large_draws.construct(constructor, *arguments) if large_draws else constructor(*arguments)
        if not isinstance(model, nn.Module):
            raise SourceError(f"{self._sources.path}: {name} must be a torch.nn.Module")
        model = model.to(device)
        if precision:
            model._apply(lambda tensor: tensor.to(_DTYPES[precision]) if tensor.is_floating_point() else tensor)
        return model


def keys_taken(function: Callable[..., Any], keys: Iterable[str]) -> list[str]:
    """Picks the keys that a function takes by name."""
    parameters = signature_of(function)
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        return list(keys)
    names = {each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    return [key for key in keys if key in names]


def signature_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []  # It is built in, or scripted.


def _defined_in(item: object, module: ModuleType) -> bool:
    return callable(item) and getattr(item, "__module__", None) == module.__name__


class _NeighbourFinder:
    """Finds the modules beside a program. The program's own name hides nothing, even if it is `triton`."""

    def __init__(self, folder: Path, hidden: set[str]) -> None:
        self.folder = folder
        self._hidden = hidden

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if path is not None or name in self._hidden:
            return None
        found = PathFinder.find_spec(name, [str(self.folder)])
        # A bare folder gives way to an installed package, as it does on sys.path.
        if found and found.origin is None:
            return PathFinder.find_spec(name, [*sys.path, str(self.folder)])
        return found


class _ReferenceFinder:
    """Answers imports of the reference that nothing else could."""

    def __init__(self, reference: ModuleType, file_stem: str) -> None:
        self._reference = reference
        self._file_stem = file_stem

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        wanted = name == self._file_stem or name.endswith(REFERENCE_MODULE_ENDINGS)
        return spec_from_loader(name, self) if wanted and path is None else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update((name, item) for name, item in vars(self._reference).items() if name[:2] != "__")
