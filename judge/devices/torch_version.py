"""What the installed torch is built for. It loads without torch."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def is_for_nvidia() -> bool:
    """Says false for the builds whose `torch.cuda` is another vendor's GPU: ROCm's and MetaX's."""
    return not (_facts().get("hip") or "metax" in _facts().get("__version__", ""))


def cuda_version() -> str | None:
    return _facts().get("cuda")


@cache
def _facts() -> dict[str, Any]:
    torch = find_spec("torch")
    return runpy.run_path(str(Path(torch.origin).with_name("version.py"))) if torch and torch.origin else {}
