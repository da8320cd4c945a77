"""Loads a problem and an entry the ordinary way, with none of the judge's runner."""

import re
import sys
from pathlib import Path
from types import ModuleType

import torch


def load(reference_file: Path, entry_file: Path) -> tuple[ModuleType, torch.nn.Module, torch.nn.Module]:
    """The reference's module, and both models on the GPU."""
    reference, entry = ModuleType("reference"), ModuleType("entry")
    exec(compile(reference_file.read_bytes(), reference_file, "exec"), vars(reference))
    for name in re.findall(r"\b\w+_torch\b", entry_file.read_text(errors="replace")):
        sys.modules.setdefault(name, reference)
    vars(entry).update(vars(reference), __file__=str(entry_file))
    exec(compile(entry_file.read_bytes(), entry_file, "exec"), vars(entry))
    models = []
    for constructor in (reference.Model, entry.ModelNew):
        torch.manual_seed(0)
        models.append(constructor(*reference.get_init_inputs()).cuda().eval())
    return reference, models[0], models[1]
